-- name: list_reservations replan
-- The charged days of each reservation, the latest first. $6 is JOB_RESERVATIONS, and 8192 is RUN_PREPAID. A core-second
-- is 1,000 of an amount. In job_resources, field 2 is the reservation and field 5 the CPUs.
WITH days AS (
    SELECT r.*, key_field(j.key, 5)::bigint AS cpus, key_field(j.key, 2) AS reservation
    FROM clusters c, LATERAL (SELECT * FROM runs WHERE cluster = c.id AND job BETWEEN $6::bigint AND $6 + 4294967295 OFFSET 0) r
    JOIN job_resources j ON j.id = r.job_resources
    WHERE c.id IN (SELECT cluster FROM reservation_periods) AND ($4::smallint IS NULL OR c.id = $4) AND r.end_at > r.start_at
      AND sees_account($1::scope, r.account) AND ($5::text IS NULL OR r.account = (SELECT account FROM account_names WHERE folded = $5))
), page AS (
    SELECT * FROM (
        SELECT cluster, job, account, reservation, min(start_at) AS start_at, max(end_at) AS end_at,
            sum(cpus * (end_at - start_at)) * 1000 AS booked, bool_or(marks & (MARK_HELD | MARK_DISMISSED) = MARK_HELD) AS held,
            array_agg(key_time) AS days, jsonb_build_array(min(start_at), cluster, job, coalesce(account, 0)) AS key
        FROM days GROUP BY 1, 2, 3, 4) whole
    WHERE $2::jsonb IS NULL OR key < $2 ORDER BY key DESC LIMIT $3::integer
)
SELECT (SELECT name FROM clusters WHERE id = p.cluster) AS cluster, p.reservation, 'R' || p.job - $6 AS job,
    (SELECT name FROM accounts WHERE id = p.account) AS account, to_timestamp(p.start_at) AS start, to_timestamp(p.end_at) AS "end",
    p.held, p.booked AS core_hours, used.amount AS used_core_hours, p.booked - used.amount AS idle_core_hours,
    paid.resources AS _resources, paid.amounts AS _amounts, p.key AS _key
FROM page p, LATERAL (
    SELECT least(coalesce(sum(key_field(j.key, 5)::bigint * (least(r.end_at, p.end_at) - greatest(r.start_at, r.key_time))), 0) * 1000,
                 p.booked) AS amount
    FROM runs r JOIN job_resources j ON j.id = r.job_resources
    WHERE r.flags & 8192 <> 0 AND r.cluster = p.cluster AND r.start_at >= p.start_at AND r.start_at < p.end_at
      AND r.key_time < p.end_at AND key_field(j.key, 2) = p.reservation
) used, LATERAL (
    SELECT jsonb_agg(name ORDER BY name) AS resources, array_agg(amount ORDER BY name) AS amounts FROM (
        SELECT (SELECT name FROM resources WHERE id = c.resource) AS name,
            sum(c.amount - round(c.amount::numeric * coalesce(r.refund_share, 0) / 3600000)) AS amount
        FROM runs r, run_charges(r) c WHERE (r.cluster, r.job) = (p.cluster, p.job) AND r.key_time = ANY (p.days) GROUP BY c.resource) net
) paid
ORDER BY p.key DESC;

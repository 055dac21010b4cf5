-- name: declare_retention
UPDATE ledger SET keep_runs_days = $1::integer WHERE keep_runs_days IS DISTINCT FROM $1;

-- name: find_horizon replan
-- $1 is the days to keep, or null for the setting, and $2 is today. The horizon is the first day whose runs stay.
-- It never moves back. Runs that are not read yet would be rejected, so a cluster that is behind holds it back.
WITH wanted AS (
    SELECT coalesce($1::integer, keep_runs_days) AS days, $2::date - coalesce($1, keep_runs_days) AS day, * FROM ledger
), bounds (day, cause) AS (
    SELECT day, NULL FROM wanted
    UNION ALL SELECT first_unclosed_day(), 'unclosed_month'
    UNION ALL SELECT '1970-01-01', 'upgrade' FROM wanted WHERE activity_from > '1970-01-01'
    UNION ALL SELECT coalesce((complete_through AT TIME ZONE w.timezone)::date, '1970-01-01'), 'unread_cluster'
    FROM clusters c, wanted w
    WHERE is_configured AND source <> 'push'
      AND NOT is_read_through(w.day::timestamp AT TIME ZONE w.timezone, complete_through, until, w.timezone)
)
SELECT days AS keep_runs_days, nullif(greatest(b.day, runs_from), '1970-01-01') AS horizon,
    CASE WHEN w.day > runs_from THEN b.cause END AS held_back_by, nullif(runs_from, '1970-01-01') AS deleted_before
FROM wanted w LEFT JOIN (SELECT * FROM bounds ORDER BY day, cause NULLS FIRST LIMIT 1) b ON w.day IS NOT NULL;

-- name: count_expired_runs replan
SELECT count(*) AS runs, count(*) FILTER (WHERE marks & (MARK_HELD | MARK_DISMISSED) = MARK_HELD) AS held_runs
FROM runs WHERE last_day < $1::date;

-- name: move_horizon replan
UPDATE ledger l SET runs_from = $1::date FROM ledger old WHERE l.runs_from < $1
RETURNING (SELECT coalesce(sum(runs), 0)::bigint FROM cluster_days
           WHERE day >= old.runs_from AND day < $1 AND kind_role(kind) < 2) AS runs;

-- name: delete_expired_runs replan
WITH deleted AS (
    DELETE FROM runs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM runs WHERE last_day < (SELECT runs_from FROM ledger) ORDER BY last_day LIMIT $1::integer))
    RETURNING cluster, job, other_job, key_time, last_day
), keys AS (
    INSERT INTO deleted_run_keys SELECT cluster, last_day, array_agg(hashint8extended(id, key_time))
    FROM deleted, unnest(ARRAY[job, other_job]) id WHERE id IS NOT NULL GROUP BY 1, 2
), held AS (
    DELETE FROM held_runs t USING deleted d WHERE (t.cluster, t.job, t.key_time) = (d.cluster, d.job, d.key_time)
    RETURNING account
), changed AS (
    DELETE FROM changed_runs t USING deleted d WHERE (t.cluster, t.job, t.key_time) = (d.cluster, d.job, d.key_time)
), history AS (
    DELETE FROM run_history t USING deleted d WHERE (t.cluster, t.job, t.key_time) = (d.cluster, d.job, d.key_time)
    RETURNING entry
), final AS (
    INSERT INTO expired_entries SELECT DISTINCT entry FROM history ON CONFLICT DO NOTHING
), counted AS (
    UPDATE clusters c SET runs = c.runs - d.runs, deleted_runs = deleted_runs + d.runs
    FROM (SELECT cluster, count(*) AS runs FROM deleted GROUP BY 1) d WHERE c.id = d.cluster
)
SELECT count(*) AS runs, ARRAY(SELECT DISTINCT account FROM held WHERE account IS NOT NULL) AS held_for FROM deleted;

-- name: was_run_deleted
-- By either id ($2, $3) and the key time ($4), of a run that ended on the day $5 or later.
SELECT EXISTS (SELECT FROM deleted_run_keys WHERE cluster = $1::smallint AND last_day >= $5::date
                 AND hashes && ARRAY[hashint8extended($2::bigint, $4::bigint), hashint8extended($3::bigint, $4)]);

-- name: capped_pools
SELECT DISTINCT account, resource, name FROM member_caps JOIN resources r ON r.id = resource;

-- name: CAPPED part
-- The totals that caps count. $2 is today, and $3 to $5 are the first days of the capped pools' periods.
capped AS MATERIALIZED (
    SELECT b.account, c.resource, c.user_id, b.ends,
        greatest(b.starts, CASE WHEN is_monthly THEN period_of('month', $2::date) ELSE p.starts END) AS starts
    FROM member_caps c LEFT JOIN unnest($3::integer[], $4::smallint[], $5::date[]) p (account, resource, starts)
        USING (account, resource), counted_accounts(c.account) b
)

-- name: IS_NAMED part
-- Usage that is no job is an admin's act, and keeps the name that the admin gave.
t.day < $1::date AND t.user_id <> 0 AND t.cluster <> 0

-- name: IS_CAPPED part
(c.account, c.resource) = (t.account, t.resource) AND c.user_id IN (0, t.user_id) AND t.day BETWEEN c.starts AND c.ends

-- name: named_totals replan
WITH CAPPED
SELECT account, period_of('quarter', day) AS quarter, count(*) AS totals FROM usage_days t
WHERE IS_NAMED AND NOT EXISTS (SELECT FROM capped c WHERE IS_CAPPED) GROUP BY 1, 2 ORDER BY 1, 2;

-- name: remove_names replan
-- Of the accounts $6 in the quarters $7.
WITH CAPPED, named AS (
    DELETE FROM usage_days WHERE ctid = ANY(ARRAY(
        SELECT t.ctid FROM unnest($6::integer[], $7::date[]) q (account, quarter), LATERAL (
            SELECT ctid, * FROM usage_days t
            WHERE account = q.account AND day >= quarter AND day < (quarter + interval '3 months')::date AND IS_NAMED OFFSET 0) t
        WHERE NOT EXISTS (SELECT FROM capped c WHERE IS_CAPPED)))
    RETURNING *
)
INSERT INTO usage_days AS t (account, day, partition_qos, cluster, resource, kind, user_id, runs, charged, refunded, EACH_SUM(#))
SELECT account, day, partition_qos, cluster, resource, kind, 0, sum(runs), sum(charged), sum(refunded), EACH_SUM(nullif(sum(#), 0))
FROM named GROUP BY 1, 2, 3, 4, 5, 6
ON CONFLICT (account, day, user_id, partition_qos, cluster, resource, kind) DO UPDATE
SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded,
    EACH_SUM(# = nullif(coalesce(t.# + excluded.#, t.#, excluded.#), 0));

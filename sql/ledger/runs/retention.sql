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

-- name: cluster_ids
SELECT id FROM clusters ORDER BY id;

-- name: TWIN_SEED part
-- What another time zone, or summer time, leaves of a run's times. It is negative, and so never a key time.
-1 - is_local::integer - 2 * (key_time % 900 + length_s % 3600 * 900)

-- name: delete_expired_runs replan
WITH deleted AS (
    DELETE FROM runs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM runs WHERE last_day < (SELECT runs_from FROM ledger) ORDER BY last_day LIMIT $1::integer))
    RETURNING cluster, job, other_job, key_time, end_at - start_at AS length_s, local_origin IS NOT NULL AS is_local, last_day
), keys AS (
    INSERT INTO deleted_run_keys SELECT cluster, last_day, array_agg(hashint8extended(id, seed))
    FROM deleted, unnest(ARRAY[job, other_job]) id, unnest(ARRAY[key_time, TWIN_SEED]) seed WHERE id IS NOT NULL GROUP BY 1, 2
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

-- name: match_deleted_run
-- By either id ($2, $3). $5 is the day of the key time, and $7 the last day. A twin is at most a day off, and
-- it ($8) or the deleted run has local times.
SELECT bool_or(last_day >= $5::date AND hashes && same) AS is_same, bool_or(last_day >= $7::date - 1 AND hashes && twin) AS is_twin
FROM deleted_run_keys, (
    SELECT array_agg(hashint8extended(id, key_time)) AS same, array_agg(hashint8extended(id, TWIN_SEED)) AS twin
    FROM (SELECT $4::bigint, $6::bigint) run (key_time, length_s), unnest(ARRAY[$2::bigint, $3::bigint]) id,
        unnest(ARRAY[true, NOT $8::boolean]) is_local
) sought
WHERE cluster = $1::smallint AND last_day >= least($5, $7 - 1);

-- name: capped_pools
SELECT DISTINCT account, resource, name FROM member_caps JOIN resources r ON r.id = resource;

-- name: needed_names replan
-- The totals that caps count, and the first days of the runs that stay, from which a correction would subtract. A null
-- resource or user means any. $1 is the horizon, $2 is today, and $3 to $5 are the first days of the capped pools' periods.
SELECT b.account, c.resource, nullif(c.user_id, 0) AS user_id,
    greatest(b.starts, CASE WHEN is_monthly THEN period_of('month', $2::date) ELSE p.starts END) AS starts, b.ends
FROM member_caps c LEFT JOIN unnest($3::integer[], $4::smallint[], $5::date[]) p (account, resource, starts)
    USING (account, resource), counted_accounts(c.account) b
UNION ALL
SELECT coalesce(account, 0), NULL, user_id, min(to_timestamp(start_at) AT TIME ZONE timezone)::date, $1::date
FROM runs, ledger
WHERE last_day >= $1 AND user_id <> 0
  AND start_at < (SELECT extract(epoch FROM $1::timestamp AT TIME ZONE timezone)::bigint FROM ledger)
  AND start_at >= greatest(0, end_at - 3660 * 86400) -- a longer run is held, and counts only on its last day
GROUP BY 1, 3;

-- name: LOSES_NAME part
-- $1 is the horizon, and $2 to $6 are the rows of needed_names. Usage that is no job keeps the name that an admin gave.
t.day < $1::date AND t.user_id <> 0 AND t.cluster <> 0 AND NOT EXISTS (
    SELECT FROM unnest($2::integer[], $3::smallint[], $4::integer[], $5::date[], $6::date[])
        n (account, resource, user_id, starts, ends)
    WHERE n.account = t.account AND coalesce(n.resource, t.resource) = t.resource
      AND coalesce(n.user_id, t.user_id) = t.user_id AND t.day BETWEEN n.starts AND n.ends)

-- name: named_totals replan
SELECT account, period_of('quarter', day) AS quarter, count(*) AS totals FROM usage_days t
WHERE LOSES_NAME GROUP BY 1, 2 ORDER BY 1, 2;

-- name: remove_names replan
-- Of the accounts $7 in the quarters $8.
WITH named AS (
    DELETE FROM usage_days WHERE ctid = ANY(ARRAY(
        SELECT t.ctid FROM unnest($7::integer[], $8::date[]) q (account, quarter), LATERAL (
            SELECT ctid, * FROM usage_days
            WHERE account = q.account AND day >= quarter AND day < (quarter + interval '3 months')::date OFFSET 0) t
        WHERE LOSES_NAME))
    RETURNING *
)
INSERT INTO usage_days AS t (account, day, partition_qos, cluster, resource, kind, user_id, runs, charged, refunded, EACH_SUM(#))
SELECT account, day, partition_qos, cluster, resource, kind, 0, sum(runs), sum(charged), sum(refunded), EACH_SUM(nullif(sum(#), 0))
FROM named GROUP BY 1, 2, 3, 4, 5, 6
ON CONFLICT (account, day, user_id, partition_qos, cluster, resource, kind) DO UPDATE
SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded,
    EACH_SUM(# = nullif(coalesce(t.# + excluded.#, t.#, excluded.#), 0));

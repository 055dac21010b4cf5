-- name: declare_enforcement
-- A change of mode ends a pause. With enforce = off, only the member sync may read minute_limits again.
WITH policy AS (
    UPDATE clusters SET policy = $3::jsonb WHERE id = $1::smallint
), outdated AS (
    DELETE FROM enforcement_steps WHERE cluster = $1::smallint AND $2::text = 'off'
), unread AS (
    DELETE FROM minute_limits WHERE cluster = $1::smallint AND $2::text = 'off'
)
INSERT INTO enforcement AS e (cluster, mode) VALUES ($1::smallint, $2::text)
ON CONFLICT (cluster) DO UPDATE SET mode = excluded.mode, is_paused = e.is_paused AND e.mode = excluded.mode,
    last_error = NULL, is_backfilling = false, steps_changed_at = CASE WHEN excluded.mode <> 'off' THEN e.steps_changed_at END;

-- name: cluster_resources
SELECT r.name, r.id FROM clusters c JOIN resources r ON r.id = ANY(c.resources) WHERE c.id = $1::smallint;

-- name: enforcement_state
-- The first backfill includes the first attempt to read the partitions.
SELECT c.tariff, c.policy, e.is_paused, to_jsonb(e.confirmed) AS confirmed,
    (c.source <> 'push' AND c.complete_through IS NULL)
        OR (c.source IN ('slurmdbd', 'sacct') AND c.until IS NULL AND f.cluster IS NULL) AS is_backfilling,
    (extract(epoch FROM f.changed_at) * 1000)::bigint AS partitions_version,
    EXISTS (SELECT FROM member_caps) OR EXISTS (SELECT FROM enforced_limits WHERE cluster = c.id AND user_name <> '') AS has_caps,
    EXISTS (SELECT FROM clusters WHERE id <> c.id AND is_configured) AS has_other_clusters
FROM clusters c JOIN enforcement e ON e.cluster = c.id LEFT JOIN slurm_facts f ON f.cluster = c.id WHERE c.id = $1::smallint;

-- name: enforced_accounts
SELECT id, version, state, made_by_manager, id IN (SELECT account FROM member_caps) AS has_caps
FROM accounts WHERE merged_into IS NULL ORDER BY id;

-- name: accounts_reached replan
-- Those below the accounts $2 today. With a user in $3, only those in which that user is a member or has had a job.
SELECT w.place, l.below
FROM unnest($1::integer[], $2::integer[], $3::integer[]) w (place, account, user_id)
JOIN branch_links l ON (l.above, l.ends) = (w.account, 'infinity')
WHERE w.user_id = 0 OR EXISTS (SELECT FROM members m WHERE (m.account, m.user_id) = (l.below, w.user_id))
   OR EXISTS (SELECT FROM open_runs o WHERE (o.account, o.user_id) = (l.below, w.user_id))
   OR EXISTS (SELECT FROM usage_days u WHERE (u.account, u.user_id) = (l.below, w.user_id))
ORDER BY l.depth, l.below, w.place;

-- name: all_account_names
SELECT folded, account, spelled FROM account_names;

-- name: known_partitions
-- As slurmctld last told them. Or else the names of the last $2 that the ledger has seen, or one with no name.
SELECT coalesce(
    (SELECT nullif(facts -> 'access', '[]') FROM slurm_facts WHERE cluster = $1::smallint),
    (SELECT jsonb_agg(jsonb_build_object('PartitionName', partition)) FROM (
        SELECT partition FROM partition_qos WHERE partition IS NOT NULL GROUP BY 1 ORDER BY max(id) DESC LIMIT $2::integer) seen),
    '[{"PartitionName": ""}]');

-- name: latest_runs
-- Of the last $3 runs of the account $2, one of each sort on the cluster $1.
SELECT DISTINCT ON (source_account, partition_qos, job_resources, user_id, limit_s) r.*
FROM (SELECT (run).* FROM runs_of(ARRAY[$2::integer], NULL, NULL, NULL) ORDER BY day DESC LIMIT $3::integer) r
WHERE cluster = $1::smallint ORDER BY source_account, partition_qos, job_resources, user_id, limit_s, elapsed_s DESC;

-- name: enforced_limits
SELECT * FROM enforced_limits WHERE cluster = $1::smallint ORDER BY account_name, user_name, partition, limit_name, is_hook;

-- name: save_limit
-- $15 says whether the limit is now in force.
INSERT INTO enforced_limits AS l (cluster, account_name, user_name, partition, limit_name, is_hook, account, resource,
    user_id, stage, state, replaced, tariff, shared_with, set_at, value, previous)
VALUES ($1::smallint, $2::text, $3::text, $4::text, $5::text, $6::boolean, $7::integer, $8::smallint, $9::integer,
    $10::smallint, $11::smallint, $12::bigint, $13::integer, $14::bigint, CASE WHEN $15::boolean THEN now() END,
    $16::bigint, $17::bigint)
ON CONFLICT ON CONSTRAINT enforced_limits_pkey DO UPDATE
SET (account, resource, user_id, stage, state, replaced, tariff, shared_with, set_at, value, previous) =
    (excluded.account, excluded.resource, excluded.user_id, excluded.stage, excluded.state, excluded.replaced,
     excluded.tariff, excluded.shared_with, least(l.set_at, excluded.set_at), excluded.value, excluded.previous);

-- name: escaped_jobs
-- The stops (state $2, stage $3) under which a paying job started, more than $4 seconds after the stop was first set.
-- The job is running, or ended after the instant $5, which is on the day $6.
WITH stops AS (
    SELECT account, resource, user_id, extract(epoch FROM min(set_at))::bigint + $4::integer AS since FROM enforced_limits
    WHERE (cluster, state, stage) = ($1::smallint, $2::smallint, $3::smallint) AND NOT is_hook GROUP BY 1, 2, 3
), jobs AS (
    SELECT s.*, o.user_id AS job_user, c.resource AS paid, c.amount
    FROM stops s JOIN open_runs o USING (account), unnest(o.resources, o.amounts) c (resource, amount)
    WHERE o.cluster = $1 AND o.start_at > s.since
    UNION ALL
    SELECT s.*, (run).user_id, c.resource, c.amount
    FROM stops s, runs_of(ARRAY[s.account], NULL, $6::date, NULL), run_charges(run) c
    WHERE (run).cluster = $1 AND (run).end_at > $5::bigint AND (run).start_at > s.since
)
SELECT DISTINCT a.id, a.name FROM jobs j JOIN accounts a ON a.id = j.account
WHERE j.amount > 0 AND j.resource IN (0, j.paid) AND j.user_id IN (0, j.job_user) ORDER BY a.name;

-- name: forget_limit
DELETE FROM enforced_limits WHERE (cluster, account_name, user_name, partition, limit_name, is_hook) =
    ($1::smallint, $2::text, $3::text, $4::text, $5::text, $6::boolean);

-- name: expire_confirmations
UPDATE enforcement SET confirmed = ARRAY(SELECT unnest(confirmed) EXCEPT SELECT jsonb_array_elements_text($2::jsonb))
WHERE cluster = $1::smallint;

-- name: clear_enforcement_steps
WITH stamp AS (UPDATE enforcement SET steps_changed_at = clock_timestamp() WHERE cluster = $1::smallint)
DELETE FROM enforcement_steps WHERE cluster = $1::smallint;

-- name: list_enforcement_steps
INSERT INTO enforcement_steps
SELECT r.* FROM jsonb_array_elements($2::jsonb) WITH ORDINALITY s (step, place),
    jsonb_populate_record(NULL::enforcement_steps,
                          s.step || jsonb_build_object('cluster', $1::smallint, 'place', s.place)) r;

-- name: note_enforcement_pass
UPDATE enforcement SET checked_at = now(), is_backfilling = $2::boolean, pass_ms = $3::integer, last_error = $4::text
WHERE cluster = $1::smallint;

-- name: has_enforcement_left
SELECT EXISTS (SELECT FROM enforced_limits WHERE cluster = $1::smallint)
    OR EXISTS (SELECT FROM tasks WHERE cluster = $1::smallint AND kind = 'release' AND state IN ('queued', 'running'));

-- name: new_problems
-- Records the keys of the object $2, and gives those that are new. With $3, the problems that it lacks have ended.
WITH ended AS (
    DELETE FROM cluster_alerts WHERE (cluster, kind) = ($1::smallint, 'enforcement') AND $3::boolean AND NOT $2::jsonb ? mark
)
INSERT INTO cluster_alerts SELECT $1::smallint, 'enforcement', jsonb_object_keys($2::jsonb - 'brief failure')
ON CONFLICT DO NOTHING RETURNING mark;

-- name: lock_enforcement
SELECT FROM enforcement WHERE cluster = $1::smallint FOR UPDATE;

-- name: store_minute_limits
-- $2 to $4 are every Slurm account, its parent, and its GrpTRESMins or ''.
WITH RECURSIVE slurm AS (
    SELECT * FROM unnest($2::text[], $3::text[], $4::text[]) s (name, parent, limits)
), bound (slurm_account, set_on, limits) AS (
    SELECT name, name, limits FROM slurm WHERE limits <> ''
    UNION SELECT s.name, b.set_on, b.limits FROM bound b JOIN slurm s ON s.parent = b.slurm_account
), removed AS (
    DELETE FROM minute_limits m WHERE cluster = $1::smallint
    AND NOT EXISTS (SELECT FROM bound b WHERE (b.slurm_account, b.set_on) = (m.slurm_account, m.set_on))
)
INSERT INTO minute_limits SELECT $1::smallint, * FROM (
    TABLE bound EXCEPT SELECT slurm_account, set_on, limits FROM minute_limits WHERE cluster = $1::smallint) changed
ON CONFLICT (cluster, slurm_account, set_on) DO UPDATE SET limits = excluded.limits;

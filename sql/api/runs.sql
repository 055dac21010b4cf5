-- name: NAME_MATCHES part
-- See api/routes/job_search.h. Lowering only ASCII letters is several times as fast, and enough for an ASCII search.
(CASE WHEN octet_length($2::text) = length($2)
      THEN lower(name COLLATE "C") LIKE $2 OR (lower(name COLLATE "C") LIKE $3::text
                                                AND ($4::text IS NULL OR lower(name COLLATE "C") ~ $4))
      ELSE lower(name COLLATE "default") LIKE $2 OR (lower(name COLLATE "default") LIKE $3
                                                      AND ($4 IS NULL OR lower(name COLLATE "default") ~ $4)) END)

-- name: MATCHING_NAMES part
-- Each account's names that match, from runs_by_name alone. A step reads 1,000 entries and then skips the rest of
-- its last name. So a repeated name costs little, and unique names cost no more than one scan of the index.
WITH RECURSIVE steps (account, last_name, names) AS (
    SELECT id, ''::text COLLATE "C", NULL::text[] COLLATE "C" FROM accounts
    WHERE id = $7::integer OR ($7 IS NULL AND sees_work($1::scope, id, NULL))
    UNION ALL
    SELECT s.account, step.* FROM steps s, LATERAL (
        SELECT max(name), array_agg(name) FILTER (WHERE NAME_MATCHES)
        FROM (SELECT DISTINCT name FROM (
            SELECT name COLLATE "C" AS name FROM runs WHERE account = s.account AND name COLLATE "C" > s.last_name
            ORDER BY 1 LIMIT 1000) entries) names
        HAVING count(*) > 0) step
)
SELECT account, unnest(names) AS name FROM steps

-- name: MATCHING_RUNS part
-- $2 to $4 the search, $5 job, $6 one run's key, $7 account, $8 user, $9 cluster, $10 partition, $11 state, $12 from,
-- $13 to, $14 held, $15 resource. $16 is where to start: 'scope' reads only some accounts' or one person's runs,
-- 'held' runs have their own small table, and 'names' finds rare names without reading the other runs.
FROM (SELECT 'all'::text AS source, last_day AS day, * FROM runs
      UNION ALL SELECT 'scope', day, (run).* FROM runs_in_scope($1::scope, $7::integer, $8::integer, $12::date, $13::date)
      UNION ALL SELECT 'held', last_day, r.* FROM held_runs h JOIN runs r
                ON (r.cluster, r.job, r.key_time) = (h.cluster, h.job, h.key_time)
      UNION ALL SELECT 'names', last_day, r.* FROM (MATCHING_NAMES) n, LATERAL (
                SELECT * FROM runs WHERE account = n.account AND name COLLATE "C" = n.name OFFSET 0) r
      UNION ALL SELECT 'names', last_day, * FROM runs WHERE account IS NULL AND $7 IS NULL AND NAME_MATCHES) r
WHERE source = $16::text AND sees_work($1::scope, account, user_id)
  AND ($5::bigint IS NULL OR (cluster = ANY(ARRAY(SELECT id FROM clusters)) AND is_of_job(job, other_job, $5)))
  AND ($6::bigint[] IS NULL OR (cluster, job, key_time) = ($6[1], $6[2], $6[3]))
  AND ($7 IS NULL OR account = $7)
  AND ($8::integer IS NULL OR user_id = $8)
  AND ($9::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $9))
  AND ($10::text IS NULL OR partition_qos IN (SELECT id FROM partition_qos WHERE partition = $10))
  AND ($11::text IS NULL OR job_resources IN (SELECT id FROM job_resources WHERE key_field(key, 1) = $11))
  AND ($12::date IS NULL OR last_day >= $12) AND ($13::date IS NULL OR last_day <= $13)
  AND ($14::boolean IS NOT FALSE OR marks & MARK_HELD = 0)
  AND ($2 IS NULL OR $16 = 'names' OR NAME_MATCHES)
  AND ($15::text IS NULL OR (SELECT id FROM resources WHERE name = $15) = ANY(
       ARRAY[resource_1, resource_2]::bigint[] || CASE WHEN more_charges IS NOT NULL THEN ARRAY(
           SELECT more_charges[i] FROM generate_series(1, cardinality(more_charges), 2) i) END))

-- name: total_runs replan
-- One row for each resource, or else one with none. A refund is rounded run by run, as it was booked, so
-- refunded runs share a group only with their equals.
WITH groups AS (
    SELECT resource_1, resource_2, more_charges, refund_share, count(*) AS runs,
        count(*) FILTER (WHERE marks & (MARK_HELD | MARK_DISMISSED) = MARK_HELD) AS held,
        sum(amount_1) AS amount_1, sum(amount_2) AS amount_2
    MATCHING_RUNS
    GROUP BY resource_1, resource_2, more_charges, refund_share,
        CASE WHEN refund_share > 0 THEN ARRAY[amount_1, amount_2] END
), charges AS (
    SELECT resource, sum(amount) AS amount,
        coalesce(sum(div(div(amount, runs) * refund_share + 1800000, 3600000) * runs), 0) AS refunded
    FROM groups, LATERAL (
        VALUES (resource_1::bigint, amount_1), (resource_2, amount_2)
        UNION ALL SELECT more_charges[i], more_charges[i + 1]::numeric * runs
                  FROM generate_series(1, cardinality(more_charges), 2) i) c (resource, amount)
    GROUP BY resource
)
SELECT t.runs AS _runs, t.held AS _held, r.name AS resource, r.unit, c.amount, c.refunded, c.amount - c.refunded AS net
FROM (SELECT coalesce(sum(runs), 0)::bigint AS runs, coalesce(sum(held), 0)::bigint AS held FROM groups) t
LEFT JOIN (charges c JOIN resources r ON r.id = c.resource) ON true
ORDER BY r.name;

-- name: list_runs replan
-- The indexes give the days in order, so only a page's days are sorted. With a job, "+ 0" keeps the planner from
-- reading them all.
SELECT r.*, c.name AS cluster_name, a.name AS account_name, h.hold, h.reason AS hold_reason
FROM (
    SELECT RUN_COLUMNS
    MATCHING_RUNS
      AND ($17::bigint[] IS NULL OR (day <= date '1970-01-01' + $17[1]::integer
           AND (last_day - date '1970-01-01', end_at, job, key_time, cluster) < ($17[1], $17[2], $17[3], $17[4], $17[5])))
    ORDER BY CASE WHEN $5 IS NULL THEN day ELSE day + 0 END DESC, end_at DESC, job DESC, key_time DESC,
        cluster DESC
    LIMIT $18::integer
) r
LEFT JOIN clusters c ON c.id = r.cluster LEFT JOIN accounts a ON a.id = r.account
LEFT JOIN LATERAL (SELECT hold, reason FROM held_runs
                   WHERE r.marks & MARK_HELD <> 0
                     AND (cluster, job, key_time) = (r.cluster, r.job, r.key_time) OFFSET 0) h ON true
ORDER BY r.last_day DESC, r.end_at DESC, r.job DESC, r.key_time DESC, r.cluster DESC;

-- name: find_payer_and_user
-- -1 for a name that nobody has.
SELECT CASE WHEN $1::text IS NOT NULL THEN coalesce((SELECT account FROM account_names WHERE folded = $1), -1) END,
    CASE WHEN $2::text IS NOT NULL THEN coalesce((SELECT id FROM users WHERE name = $2), -1) END;

-- name: search_horizon replan
-- The day on which $2 runs have been passed, counting back from the day before the cursor's ($3), or else from $4.
-- $8 is as $16 above.
SELECT day
FROM (SELECT 'all'::text AS source, last_day AS day, account, user_id FROM runs
      UNION ALL SELECT 'scope', day, (run).account, (run).user_id
                FROM runs_in_scope($1::scope, $6::integer, $7::integer, $5::date, $4::date)) r
WHERE source = $8::text AND ($8 = 'all' OR (sees_work($1, account, user_id) AND ($6 IS NULL OR account = $6)))
  AND ($3::bigint[] IS NULL OR day < date '1970-01-01' + $3[1]::integer)
  AND ($4 IS NULL OR day <= $4) AND ($5 IS NULL OR day > $5)
ORDER BY day DESC OFFSET $2::integer LIMIT 1;

-- name: count_all_runs
SELECT coalesce(sum(runs), 0)::bigint FROM clusters;

-- name: list_open_jobs replan
-- $2 to $4 the search, $5 job, $6 account, $7 user, $8 cluster, $9 partition, $10 resource, $11 state.
-- Running jobs come first, and each kind oldest first. _account is for finding a stop, which is the account's state:
-- a user who is not a member sees their own job without it.
SELECT c.name AS cluster, least(o.job, o.other_job) AS _job, o.name, a.name AS account, u.name AS "user", o.partition,
    CASE WHEN start_at = 0 THEN 'waiting' ELSE 'running' END AS state, count AS tasks,
    to_timestamp(nullif(start_at, 0)) AS start, limit_s AS limit_seconds, cpus, gpus, hold_reason,
    is_pbs AS _is_pbs, o.cluster AS _cluster, a.version AS _version, user_id AS _user,
    CASE WHEN sees_account($1::scope, o.account) THEN o.account END AS _account,
    start_at AS _start, seconds AS _seconds,
    concat_ws(' ', start_at = 0, o.cluster, o.account, user_id, o.resources) AS _stop_key,
    (SELECT coalesce(jsonb_agg(jsonb_build_object('id', r.id, 'name', r.name, 'unit', r.unit, 'amount', p.amount)
                               ORDER BY r.name), '[]')
     FROM unnest(o.resources, o.amounts) p (resource, amount) JOIN resources r ON r.id = p.resource) AS _charges,
    key AS _key
FROM (
    SELECT * FROM (SELECT *, ARRAY[(start_at = 0)::integer, key_time, job, cluster] AS key FROM open_runs) o
    WHERE sees_work($1::scope, account, user_id)
      AND ($5::bigint IS NULL OR is_of_job(job, other_job, $5))
      AND ($6::text IS NULL OR account = (SELECT account FROM account_names WHERE folded = $6))
      AND ($7::text IS NULL OR user_id = (SELECT id FROM users WHERE name = $7))
      AND ($8::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $8))
      AND ($9::text IS NULL OR $9 = ANY(string_to_array(partition, ',')))
      AND ($10::text IS NULL OR (SELECT id FROM resources WHERE name = $10) = ANY(resources))
      AND ($11::text IS NULL OR ($11 = 'waiting') = (start_at = 0))
      AND ($2::text IS NULL OR NAME_MATCHES)
      AND ($12::bigint[] IS NULL OR key > $12)
    ORDER BY key LIMIT $13::integer
) o
JOIN clusters c ON c.id = o.cluster LEFT JOIN accounts a ON a.id = o.account LEFT JOIN users u ON u.id = o.user_id
ORDER BY key;

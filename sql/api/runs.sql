-- name: list_runs replan
-- $4 job, $5 one run's key, $6 account, $7 user, $8 cluster, $9 partition, $10 state, $11 from, $12 to, $13 held,
-- $14 part of the name, $15 resource. The indexes give the days in order, so only a page's days are sorted; with a
-- job, "+ 0" keeps the planner from walking them. Held runs are found from their own small table.
SELECT r.*, (SELECT name FROM clusters WHERE id = r.cluster) AS cluster_name,
    (SELECT name FROM accounts WHERE id = r.account) AS account_name, h.hold, h.reason AS hold_reason,
    ARRAY[r.last_day - date '1970-01-01', r.end_at, r.job, r.key_time, r.cluster] AS _key
FROM (
    SELECT last_day, end_at, job, key_time, cluster
    FROM (SELECT false AS is_listed, * FROM runs
          UNION ALL SELECT true, r.* FROM held_runs h JOIN runs r
                    ON (r.cluster, r.job, r.key_time) = (h.cluster, h.job, h.key_time)) r
    WHERE is_listed = ($13::boolean IS TRUE) AND ($13 IS NOT FALSE OR marks & MARK_HELD = 0)
      AND sees_work($1::scope, account, user_id)
      AND ($2::bigint[] IS NULL OR (last_day <= date '1970-01-01' + $2[1]::integer
           AND (last_day - date '1970-01-01', end_at, job, key_time, cluster) < ($2[1], $2[2], $2[3], $2[4], $2[5])))
      AND ($4::bigint IS NULL OR (cluster = ANY(ARRAY(SELECT id FROM clusters)) AND job = $4)
           OR (cluster = ANY(ARRAY(SELECT id FROM clusters)) AND other_job = $4))
      AND ($5::bigint[] IS NULL OR (cluster, job, key_time) = ($5[1], $5[2], $5[3]))
      AND ($6::integer IS NULL OR account = $6)
      AND ($7::integer IS NULL OR user_id = $7)
      AND ($8::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $8))
      AND ($9::text IS NULL OR partition_qos IN (SELECT id FROM partition_qos WHERE partition = $9))
      AND ($10::text IS NULL OR job_resources IN (SELECT id FROM job_resources WHERE key_field(key, 1) = $10))
      AND ($11::date IS NULL OR last_day >= $11) AND ($12::date IS NULL OR last_day <= $12)
      AND ($14::text IS NULL OR strpos(lower(name), lower($14)) > 0)
      AND ($15::text IS NULL OR (SELECT id FROM resources WHERE name = $15) = ANY(
           ARRAY[resource_1, resource_2]::bigint[] || CASE WHEN more_charges IS NOT NULL THEN ARRAY(
               SELECT more_charges[i] FROM generate_series(1, cardinality(more_charges), 2) i) END))
    ORDER BY CASE WHEN $4 IS NULL THEN last_day ELSE last_day + 0 END DESC, end_at DESC, job DESC, key_time DESC,
        cluster DESC
    LIMIT $3::integer
) page
CROSS JOIN LATERAL (SELECT * FROM runs WHERE (cluster, job, key_time) = (page.cluster, page.job, page.key_time) OFFSET 0) r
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
SELECT last_day FROM runs
WHERE sees_work($1::scope, account, user_id)
  AND ($3::bigint[] IS NULL OR last_day < date '1970-01-01' + $3[1]::integer)
  AND ($4::date IS NULL OR last_day <= $4) AND ($5::date IS NULL OR last_day > $5)
  AND ($6::integer IS NULL OR account = $6)
  AND ($7::integer IS NULL OR user_id = $7)
ORDER BY last_day DESC OFFSET $2::integer LIMIT 1;

-- name: count_all_runs
SELECT coalesce(sum(runs), 0)::bigint FROM clusters;

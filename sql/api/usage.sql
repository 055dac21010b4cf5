-- Usage and activity are one query over different totals. api/routes/usage.c picks the smallest that can answer.
-- Planning with the values drops whatever was not asked for.
--   $1, $2  the page
--   $3, $4  the first and the last day
--   $5      the kind of period, or null
--   $6      an object with the filters, `sort`, `parent_is`, and `by`, the keys to group by
--   $7      the caller's scope
--   $8      the totals to read: 'centre', 'months' or 'days'
--   $9      'account' or 'user' to sum these one at a time, so that a page costs only its own; '' to sum all at once
--   $10     whether to find the totals account by account

-- name: IS_ASKED_ACCOUNT part
sees_account($7::scope, id)
AND (NOT $6::jsonb ? 'account' OR id = (SELECT account FROM account_names WHERE folded = $6 ->> 'account'))

-- name: TOP_DAYS part
-- As parent_days, but with the account at the top of the tree, which may be the account itself.
WITH RECURSIVE up (path, parent, starts, ends) AS (
    SELECT ARRAY[a.id], * FROM parent_days(a.id)
    UNION ALL SELECT up.parent || path, p.parent, greatest(up.starts, p.starts), least(up.ends, p.ends)
    FROM up, parent_days(up.parent) p WHERE up.parent <> ALL(path) AND p.starts <= up.ends AND up.starts <= p.ends
)
SELECT CASE WHEN path[1] <> a.id OR EXISTS (SELECT FROM account_parents WHERE parent = a.id) THEN path[1] END, starts, ends
FROM up WHERE parent IS NULL OR parent = ANY(path)

-- name: ACCOUNT_DAYS part
-- The accounts, each with the days to read and its parent on those. Without $10, one row stands for them all.
SELECT a.id, CASE WHEN sees_account($7, p.parent) THEN p.parent END AS parent, tag, first_day, last_day,
    CASE WHEN $5::text IN ('day', 'week') THEN last_day + 1
         ELSE (period_of('month', first_day - 1) + interval '1 month')::date END AS months_from,
    period_of('month', last_day + 1) AS months_until
FROM (
    SELECT id, $3::date AS starts, $4::date AS ends FROM (SELECT id FROM accounts UNION ALL SELECT 0) a
    WHERE $10::boolean AND $9::text <> 'account' AND NOT $6 ? 'branch' AND IS_ASKED_ACCOUNT
      AND (NOT $6 ? 'user' OR id IN (SELECT account FROM usage_days
                                     WHERE user_id = (SELECT id FROM users WHERE name = $6 ->> 'user')))
    UNION ALL
    SELECT id, starts, ends
    FROM subtree_days((SELECT account FROM account_names WHERE folded = $6 ->> 'branch' AND sees_account($7, account)))
         b (id, starts, ends)
    WHERE $6 ? 'branch' AND IS_ASKED_ACCOUNT
    UNION ALL
    SELECT one.id, $3, $4 WHERE $9 = 'account' OR NOT $10
) a, LATERAL (
    SELECT * FROM parent_days(a.id) WHERE $6 -> 'by' ? 'parent' AND NOT $6 ? 'parent_is'
    UNION ALL SELECT * FROM (TOP_DAYS) top WHERE $6 ->> 'parent_is' = 'top'
    UNION ALL SELECT NULL, $3, $4 WHERE NOT $6 -> 'by' ? 'parent'
) p, LATERAL (
    SELECT tag FROM unnest(coalesce((SELECT nullif(tags, '{}') FROM accounts WHERE id = a.id), '{NULL}')) tag
    WHERE $6 -> 'by' ? 'tag'
    UNION ALL SELECT NULL WHERE NOT $6 -> 'by' ? 'tag'
) t, LATERAL (SELECT greatest($3, a.starts, p.starts), least($4, a.ends, p.ends)) days (first_day, last_day)
WHERE first_day <= last_day OFFSET 0

-- name: MATCHING_TOTALS part
SELECT d.*, p.partition, p.qos FROM (TOTALS) d LEFT JOIN partition_qos p ON p.id = d.partition_qos
WHERE source = $8::text AND COUNTS
  AND day >= CASE span WHEN 'months' THEN a.months_from WHEN 'after' THEN greatest(a.months_from, a.months_until)
                       ELSE CASE WHEN $10 THEN a.first_day ELSE $3 END END
  AND day <= CASE span WHEN 'months' THEN a.months_until - 1 WHEN 'before' THEN least(a.months_from - 1, a.last_day)
                       ELSE CASE WHEN $10 THEN a.last_day ELSE $4 END END
  AND (NOT $10 OR account = a.id)
  AND CASE WHEN $9 = 'user' THEN user_id = one.id AND period_of('quarter', day) BETWEEN period_of('quarter', $3) AND $4
           WHEN $9 = '' AND ($6 -> 'by' ? 'user' OR $6 ? 'user') THEN sees_work($7, account, user_id)
           ELSE true END
  AND ($6 -> 'by' ?| '{account,parent,tag,user}' OR $6 ? 'sort' OR $5 IS NULL OR $1::text[] IS NULL OR day >= $1[6]::date)
  AND ($10 OR NOT $6 ? 'account' OR account = (SELECT account FROM account_names WHERE folded = $6 ->> 'account'))
  AND (NOT $6 ? 'user' OR user_id = (SELECT id FROM users WHERE name = $6 ->> 'user'))
  AND (NOT $6 ? 'resource' OR resource = (SELECT id FROM resources WHERE name = $6 ->> 'resource'))
  AND (NOT $6 ? 'cluster' OR cluster = (SELECT id FROM clusters WHERE name = $6 ->> 'cluster'))
  AND (NOT $6 ? 'owned_on' OR cluster = ANY(($6 ->> 'owned_on')::smallint[]))
  AND (NOT $6 ? 'partition' OR p.partition = $6 ->> 'partition') AND (NOT $6 ? 'qos' OR p.qos = $6 ->> 'qos')
  AND (NOT $6 ? 'size' OR kind_size(kind) = ($6 -> 'size')::integer)
  AND (NOT $6 ? 'state' OR kind_state(kind) = ($6 -> 'state')::integer)
OFFSET 0

-- name: PAGE_OF_SUMS part
SELECT s.*, rank || key AS _key
FROM (
    (SELECT id, name FROM accounts
     WHERE $9::text = 'account' AND ($1::text[] IS NULL OR name >= $1[1]) AND IS_ASKED_ACCOUNT)
    UNION ALL (SELECT id, name FROM users WHERE $9 = 'user' AND ($1 IS NULL OR name >= $1[1]) ORDER BY name)
    UNION ALL SELECT id, '' FROM (SELECT 0) nobody (id) WHERE $9 <> 'account' OR (IS_ASKED_ACCOUNT)
    ORDER BY name OFFSET 0
) one, LATERAL (
    SELECT (SELECT name FROM accounts WHERE id = account_id) AS account,
        (SELECT name FROM accounts WHERE id = parent_id) AS parent, (SELECT name FROM users WHERE id = user_id) AS user,
        (SELECT name FROM clusters WHERE id = cluster_id) AS cluster,
        (SELECT name FROM resources WHERE id = resource_id) AS resource, sums.*
    FROM (
        SELECT CASE WHEN $6 -> 'by' ? 'account' THEN account END AS account_id,
            CASE WHEN $6 -> 'by' ? 'parent' THEN parent END AS parent_id, CASE WHEN $6 -> 'by' ? 'tag' THEN tag END AS tag,
            CASE WHEN $6 -> 'by' ? 'user' THEN user_id END AS user_id, period_of($5::text, day) AS period,
            CASE WHEN $6 -> 'by' ? 'cluster' THEN cluster END AS cluster_id,
            CASE WHEN $6 -> 'by' ? 'partition' THEN nullif(partition, '') END AS partition,
            CASE WHEN $6 -> 'by' ? 'qos' THEN nullif(qos, '') END AS qos,
            CASE WHEN $6 -> 'by' ? 'size' THEN kind_size(kind) END AS size,
            CASE WHEN $6 -> 'by' ? 'state' THEN kind_state(kind) END AS state,
            CASE WHEN $6 -> 'by' ? 'resource' THEN resource END AS resource_id, sum(runs)::bigint AS runs, FIGURES
        FROM (ACCOUNT_DAYS) a, LATERAL (MATCHING_TOTALS) d
        GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    ) sums
    WHERE runs <> 0 OR HAS_FIGURES OFFSET 0
) s, LATERAL (
    SELECT CASE WHEN $6 ? 'sort' THEN (5e30 - coalesce(SORTED_FIGURE, 0))::text ELSE one.name END,
        array_replace(ARRAY[s.account, s.parent, tag, s.user, period::text, s.cluster, partition, qos, size::text,
                            lpad(state::text, 2, '0'), s.resource], NULL, '')
) k (rank, key)
WHERE $1 IS NULL OR rank || key > $1 ORDER BY rank, key LIMIT $2::integer

-- name: TOTALS part
SELECT 'days'::text AS source, 'all'::text AS span, account, day, user_id, partition_qos, cluster, resource, kind, runs,
    charged, refunded FROM usage_days
UNION ALL SELECT 'centre', 'all', NULL, day, NULL, partition_qos, cluster, resource, kind, runs, charged, refunded
    FROM cluster_days
UNION ALL SELECT 'centre', 'no job', NULL, day, NULL, partition_qos, cluster, resource, kind, runs, charged, refunded
    FROM usage_days
UNION ALL SELECT 'months', 'before', POOL_COLUMNS FROM pool_days
UNION ALL SELECT 'months', 'months', POOL_COLUMNS FROM pool_months
UNION ALL SELECT 'months', 'after', POOL_COLUMNS FROM pool_days
-- name: POOL_COLUMNS part
account, day, NULL, NULL, NULL, resource, NULL, runs, charged, refunded
-- name: COUNTS part
resource <> 0 AND (span <> 'no job' OR cluster = 0)
-- name: FIGURES part
sum(charged) - sum(refunded) AS amount
-- name: HAS_FIGURES part
amount <> 0
-- name: SORTED_FIGURE part
CASE $6 ->> 'sort' WHEN 'runs' THEN runs ELSE amount END

-- name: list_usage replan
PAGE_OF_SUMS;

-- name: TOTALS part
SELECT 'days'::text AS source, 'all'::text AS span, DAY_COLUMNS FROM usage_days
UNION ALL SELECT 'centre', 'all', NULL, day, NULL, partition_qos, cluster, resource, kind, runs, EACH_SUM(#) FROM cluster_days
UNION ALL SELECT 'months', 'before', DAY_COLUMNS FROM usage_days
UNION ALL SELECT 'months', 'months', account, day, NULL, NULL, cluster, NULL, NULL, runs, EACH_SUM(#) FROM activity_months
UNION ALL SELECT 'months', 'after', DAY_COLUMNS FROM usage_days
-- name: DAY_COLUMNS part
account, day, user_id, partition_qos, cluster, resource, kind, runs, EACH_SUM(#)
-- name: COUNTS part
CASE WHEN span = 'months' THEN true WHEN $6 -> 'by' ? 'resource' OR $6 ? 'resource' THEN kind_role(kind) > 0
     ELSE kind_role(kind) = 1 END
-- name: FIGURES part
-- A joule is 1/3,600,000 of a kWh, so this is an amount of kg.
round(sum(energy_j * (SELECT array_agg(co2_grams_per_kwh * pue / 1000 ORDER BY id)
                      FROM generate_series(1, (SELECT max(id) FROM clusters)) id LEFT JOIN clusters USING (id))[cluster])::numeric)
    AS co2_kg,
EACH_SUM(sum(#) AS #)
-- name: HAS_FIGURES part
core_s <> 0 OR gpu_s <> 0 OR node_s <> 0
-- name: SORTED_FIGURE part
CASE $6 ->> 'sort' WHEN 'runs' THEN runs WHEN 'gpu_hours' THEN gpu_s WHEN 'node_hours' THEN node_s
                   WHEN 'energy_kwh' THEN energy_j ELSE core_s END

-- name: list_activity replan
PAGE_OF_SUMS;

-- name: owned_partition replan
-- The clusters on which the partition $2 belongs to an account that the caller sees, or null.
SELECT array_agg(c.id) FROM clusters c JOIN account_names n ON n.folded = c.partition_owners ->> $2::text
WHERE sees_account($1::scope, n.account) AND ($3::text IS NULL OR c.name = $3);

-- name: activity_counted_from
SELECT nullif(activity_from, '1970-01-01') FROM ledger;

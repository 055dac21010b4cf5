-- name: list_usage replan
-- Groups: $4 account, $5 the period's kind, $6 user, $7 cluster, $8 partition, $9 qos.
-- Filters: $10 from, $11 to, $12 account, $13 resource, $14 user, $15 cluster, $16 partition, $17 qos.
-- Planning with the values drops all that was not asked for, and reads the pools' totals where those suffice.
-- Accounts are added up one at a time, in order, so that a page costs only its own.
SELECT a.name AS account, g.period AS day, g.period AS week, left(g.period, 7) AS month, g.user, g.cluster, g.partition,
    g.qos, g.resource, g.amount, g.runs, a.name || g.key AS _key
FROM (
    (SELECT id, name FROM accounts
     WHERE $4::boolean AND ($2::text[] IS NULL OR name >= $2[1])
       AND ($12::text IS NULL OR id = (SELECT account FROM account_names WHERE folded = $12))
       AND ($6::boolean OR $14::text IS NOT NULL OR sees_account($1::scope, id)))
    UNION ALL SELECT NULL, '' WHERE NOT $4
    ORDER BY name OFFSET 0
) a
CROSS JOIN LATERAL (
    SELECT period, "user", cluster, partition, qos, resource, sum(amount) AS amount, sum(runs)::bigint AS runs,
        ARRAY[coalesce(period, ''), coalesce("user", ''), coalesce(cluster, ''), coalesce(partition, ''),
              coalesce(qos, ''), resource] AS key
    FROM (
        SELECT period::text, amount, runs, (SELECT name FROM resources WHERE id = s.resource) AS resource,
            CASE WHEN $6 THEN (SELECT name FROM users WHERE id = s.user_id) END AS user,
            CASE WHEN $7::boolean THEN (SELECT name FROM clusters WHERE id = s.cluster) END AS cluster,
            CASE WHEN $8::boolean THEN (SELECT nullif(partition, '') FROM classes WHERE id = s.class) END AS partition,
            CASE WHEN $9::boolean THEN (SELECT nullif(qos, '') FROM classes WHERE id = s.class) END AS qos
        FROM (
            SELECT CASE WHEN $5::text = 'day' THEN day ELSE date_trunc($5, day::timestamp)::date END AS period,
                CASE WHEN $6 THEN user_id END AS user_id, CASE WHEN $7 THEN cluster END AS cluster,
                CASE WHEN $8 OR $9 THEN class END AS class, resource,
                sum(charged) - sum(refunded) AS amount, sum(runs) AS runs
            FROM (SELECT true AS is_fine, account, day, resource, user_id, cluster, class, charged, refunded, runs
                  FROM usage_days
                  UNION ALL
                  SELECT false, account, day, resource, 0, 0::smallint, 0, charged, refunded, runs FROM pool_days) d
            WHERE is_fine = ($6 OR $7 OR $8 OR $9 OR coalesce($14, $15::text, $16::text, $17::text) IS NOT NULL)
              AND CASE WHEN $6 OR $14 IS NOT NULL THEN sees_work($1, account, user_id) ELSE sees_account($1, account) END
              AND (NOT $4 OR account = a.id)
              AND ($4 OR $12 IS NULL OR account = (SELECT account FROM account_names WHERE folded = $12))
              AND ($10::date IS NULL OR day >= $10) AND ($11::date IS NULL OR day <= $11)
              AND ($4 OR $5 IS NULL OR $2 IS NULL OR day >= nullif($2[2], '')::date)
              AND ($13::text IS NULL OR resource = (SELECT id FROM resources WHERE name = $13))
              AND ($14 IS NULL OR user_id = (SELECT id FROM users WHERE name = $14))
              AND ($15 IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $15))
              AND ($16 IS NULL OR class = ANY(ARRAY(SELECT id FROM classes WHERE partition = $16)))
              AND ($17 IS NULL OR class = ANY(ARRAY(SELECT id FROM classes WHERE qos = $17)))
            GROUP BY 1, 2, 3, 4, 5
        ) s
    ) named
    GROUP BY 1, 2, 3, 4, 5, 6 HAVING sum(amount) <> 0 OR sum(runs) <> 0
) g
WHERE $2 IS NULL OR a.name || g.key > $2
ORDER BY a.name, g.key LIMIT $3::integer;

-- name: list_usage replan
-- Groups: $4 account, $5 the period's kind, $6 user, $7 cluster, $8 partition, $9 qos.
-- Filters: $10 from, $11 to, $12 account, $13 resource, $14 user, $15 cluster, $16 partition, $17 qos.
-- The way, chosen in api/routes/usage.c: $18 which totals are read, $19 what is added up one at a time, in order, so
-- that a page costs only its own, and $20 through $21 the days that are read as whole months.
-- Planning with the values drops all that was not asked for.
SELECT g.account, g.user, g.period AS day, g.period AS week, left(g.period, 7) AS month, g.cluster, g.partition,
    g.qos, g.resource, g.amount, g.runs, leader.name || g.key AS _key
FROM (
    (SELECT id, name FROM accounts
     WHERE $19::text = 'account' AND ($2::text[] IS NULL OR name >= $2[1]) AND sees_account($1::scope, id)
       AND ($12::text IS NULL OR id = (SELECT account FROM account_names WHERE folded = $12)))
    UNION ALL (SELECT id, name FROM users WHERE $19 = 'user' AND ($2 IS NULL OR name >= $2[1]) ORDER BY name)
    UNION ALL SELECT 0, '' WHERE $19 <> 'account'
    ORDER BY name OFFSET 0
) leader
CROSS JOIN LATERAL (
    SELECT account, "user", period, cluster, partition, qos, resource, sum(amount) AS amount, sum(runs)::bigint AS runs,
        ARRAY[coalesce(account, ''), coalesce("user", ''), coalesce(period, ''), coalesce(cluster, ''),
              coalesce(partition, ''), coalesce(qos, ''), resource] AS key
    FROM (
        SELECT period::text, amount, runs, (SELECT name FROM resources WHERE id = s.resource) AS resource,
            CASE WHEN $19 = 'account' THEN leader.name
                 WHEN $4::boolean THEN (SELECT name FROM accounts WHERE id = s.account) END AS account,
            CASE WHEN $6::boolean THEN (SELECT name FROM users WHERE id = s.user_id) END AS user,
            CASE WHEN $7::boolean THEN (SELECT name FROM clusters WHERE id = s.cluster) END AS cluster,
            CASE WHEN $8::boolean THEN (SELECT nullif(partition, '') FROM partition_qos WHERE id = s.partition_qos) END
                AS partition,
            CASE WHEN $9::boolean THEN (SELECT nullif(qos, '') FROM partition_qos WHERE id = s.partition_qos) END AS qos
        FROM (
            SELECT CASE WHEN $5::text = 'day' THEN day ELSE period_of($5, day) END AS period,
                CASE WHEN $4 THEN account END AS account, CASE WHEN $6 THEN user_id END AS user_id,
                CASE WHEN $7 THEN cluster END AS cluster,
                CASE WHEN $8 OR $9 THEN partition_qos END AS partition_qos, resource,
                sum(charged) - sum(refunded) AS amount, sum(runs) AS runs
            FROM (SELECT account, day, resource, user_id, cluster, partition_qos, charged, refunded, runs FROM usage_days
                  WHERE $18::text = 'users' OR ($18 = 'clusters' AND cluster = 0)
                  UNION ALL SELECT 0, day, resource, 0, cluster, partition_qos, charged, refunded, runs FROM cluster_days
                  WHERE $18 = 'clusters'
                  UNION ALL SELECT account, day, resource, 0, 0::smallint, 0, charged, refunded, runs FROM (
                      SELECT * FROM pool_days WHERE $20::date IS NULL OR day < $20
                      UNION ALL SELECT * FROM pool_months WHERE day BETWEEN $20 AND $21::date
                      UNION ALL SELECT * FROM pool_days WHERE day > $21) p
                  WHERE $18 = 'pools') d
            WHERE CASE WHEN $6 OR $14::text IS NOT NULL THEN sees_work($1, account, user_id)
                       ELSE sees_account($1, account) END
              AND CASE WHEN $19 = 'account' THEN account = leader.id
                       ELSE $12 IS NULL OR account = (SELECT account FROM account_names WHERE folded = $12) END
              AND CASE WHEN $19 = 'user' THEN user_id = leader.id
                       ELSE $14 IS NULL OR user_id = (SELECT id FROM users WHERE name = $14) END
              AND day BETWEEN $10::date AND $11::date
              AND ($19 <> 'user' OR period_of('quarter', day) BETWEEN period_of('quarter', $10) AND $11)
              AND ($4 OR $6 OR $5 IS NULL OR $2 IS NULL OR day >= $2[4]::date)
              AND ($13::text IS NULL OR resource = (SELECT id FROM resources WHERE name = $13))
              AND ($15::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $15))
              AND ($16::text IS NULL OR partition_qos = ANY(ARRAY(SELECT id FROM partition_qos WHERE partition = $16)))
              AND ($17::text IS NULL OR partition_qos = ANY(ARRAY(SELECT id FROM partition_qos WHERE qos = $17)))
            GROUP BY 1, 2, 3, 4, 5, 6
        ) s
    ) named
    GROUP BY 1, 2, 3, 4, 5, 6, 7 HAVING sum(amount) <> 0 OR sum(runs) <> 0
) g
WHERE $2 IS NULL OR leader.name || g.key > $2
ORDER BY leader.name, g.key LIMIT $3::integer;

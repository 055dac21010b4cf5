-- One query for each table of totals. api/routes/usage.c picks the smallest table that can answer.
-- $1 and $2 are the page, $3 and $4 the first and last day, and $5 the kind of period. $6 is an object with the filters
-- and with `by`, the keys to group by. Planning with the values drops whatever was not asked for.

-- name: usage_of_centre replan
WITH sums AS (
    SELECT period_of($5::text, day) AS period, CASE WHEN $6::jsonb -> 'by' ? 'cluster' THEN cluster END AS cluster,
        CASE WHEN $6 -> 'by' ? 'partition' THEN nullif(p.partition, '') END AS partition,
        CASE WHEN $6 -> 'by' ? 'qos' THEN nullif(p.qos, '') END AS qos,
        resource, sum(charged) - sum(refunded) AS amount, sum(runs)::bigint AS runs
    FROM (SELECT day, cluster, partition_qos, resource, charged, refunded, runs FROM cluster_days UNION ALL
          SELECT day, cluster, partition_qos, resource, charged, refunded, runs FROM usage_days WHERE cluster = 0) d
    LEFT JOIN partition_qos p ON p.id = d.partition_qos
    WHERE day BETWEEN $3::date AND $4::date AND ($5 IS NULL OR $1::text[] IS NULL OR day >= $1[1]::date)
      AND (NOT $6 ? 'resource' OR resource = (SELECT id FROM resources WHERE name = $6 ->> 'resource'))
      AND (NOT $6 ? 'cluster' OR cluster = (SELECT id FROM clusters WHERE name = $6 ->> 'cluster'))
      AND (NOT $6 ? 'partition' OR p.partition = $6 ->> 'partition') AND (NOT $6 ? 'qos' OR p.qos = $6 ->> 'qos')
    GROUP BY 1, 2, 3, 4, 5
)
SELECT period, c.name AS cluster, partition, qos, r.name AS resource, amount, s.runs, _key
FROM sums s JOIN resources r ON r.id = s.resource LEFT JOIN clusters c ON c.id = s.cluster,
    array_replace(ARRAY[period::text, c.name, partition, qos, r.name], NULL, '') _key
WHERE (amount <> 0 OR s.runs <> 0) AND ($1 IS NULL OR _key > $1) ORDER BY _key LIMIT $2::integer;

-- name: usage_of_pools replan
-- $7 is the caller's scope. The days from $8 through $9 are read as whole months. Accounts are summed one at a time, in
-- order, so that a page costs only its own.
SELECT a.name AS account, period, s.resource, amount, runs, s._key
FROM (SELECT id, name FROM accounts
      WHERE sees_account($7::scope, id) AND ($1::text[] IS NULL OR name >= $1[1])
        AND (NOT $6::jsonb ? 'account' OR id = (SELECT account FROM account_names WHERE folded = $6 ->> 'account'))
      ORDER BY name OFFSET 0) a,
LATERAL (
    SELECT period, r.name AS resource, amount, runs, ARRAY[a.name, coalesce(period::text, ''), r.name] AS _key
    FROM (SELECT period_of($5::text, day) AS period, resource, sum(charged) - sum(refunded) AS amount,
              sum(runs)::bigint AS runs
          FROM (SELECT * FROM pool_days WHERE $8::date IS NULL OR day < $8
                UNION ALL SELECT * FROM pool_months WHERE day BETWEEN $8 AND $9::date
                UNION ALL SELECT * FROM pool_days WHERE day > $9) d
          WHERE account = a.id AND day BETWEEN $3::date AND $4::date
            AND (NOT $6 ? 'resource' OR resource = (SELECT id FROM resources WHERE name = $6 ->> 'resource'))
          GROUP BY 1, 2) sums
    JOIN resources r ON r.id = sums.resource OFFSET 0) s
WHERE (amount <> 0 OR runs <> 0) AND ($1 IS NULL OR s._key > $1) ORDER BY a.name, s._key LIMIT $2::integer;

-- name: usage_in_detail replan
-- $7 is the caller's scope. $8 is 'account' or 'user' to sum these one at a time, or '' to sum everything at once.
-- The scope is not tested again for each account: that would take (accounts in the scope) squared.
SELECT s.account, s.user, period, s.cluster, partition, qos, s.resource, amount, runs, one.name || key AS _key
FROM (
    (SELECT id, name FROM accounts
     WHERE $8::text = 'account' AND ($1::text[] IS NULL OR name >= $1[1]) AND sees_account($7::scope, id)
       AND (NOT $6::jsonb ? 'account' OR id = (SELECT account FROM account_names WHERE folded = $6 ->> 'account')))
    UNION ALL (SELECT id, name FROM users WHERE $8 = 'user' AND ($1 IS NULL OR name >= $1[1]) ORDER BY name)
    UNION ALL SELECT 0, '' WHERE $8 <> 'account'
    ORDER BY name OFFSET 0
) one, LATERAL (
    SELECT (SELECT name FROM accounts WHERE id = account) AS account, (SELECT name FROM users WHERE id = user_id) AS user,
        period, (SELECT name FROM clusters WHERE id = cluster) AS cluster, partition, qos,
        (SELECT name FROM resources WHERE id = resource) AS resource, amount, runs
    FROM (
        SELECT CASE WHEN $6 -> 'by' ? 'account' THEN account END, CASE WHEN $6 -> 'by' ? 'user' THEN user_id END,
            period_of($5::text, day), CASE WHEN $6 -> 'by' ? 'cluster' THEN cluster END,
            CASE WHEN $6 -> 'by' ? 'partition' THEN nullif(p.partition, '') END,
            CASE WHEN $6 -> 'by' ? 'qos' THEN nullif(p.qos, '') END,
            resource, sum(charged) - sum(refunded), sum(runs)::bigint
        FROM usage_days d LEFT JOIN partition_qos p ON p.id = d.partition_qos
        WHERE CASE WHEN $8 = 'account' THEN account = one.id
                   WHEN $8 = 'user' THEN user_id = one.id AND period_of('quarter', day) BETWEEN period_of('quarter', $3) AND $4
                   WHEN $6 -> 'by' ? 'user' OR $6 ? 'user' THEN sees_work($7, account, user_id)
                   ELSE sees_account($7, account) END
          AND day BETWEEN $3::date AND $4::date
          AND ($6 -> 'by' ?| '{account,user}' OR $5 IS NULL OR $1 IS NULL OR day >= $1[4]::date)
          AND ($8 = 'account' OR NOT $6 ? 'account'
               OR account = (SELECT account FROM account_names WHERE folded = $6 ->> 'account'))
          AND (NOT $6 ? 'user' OR user_id = (SELECT id FROM users WHERE name = $6 ->> 'user'))
          AND (NOT $6 ? 'resource' OR resource = (SELECT id FROM resources WHERE name = $6 ->> 'resource'))
          AND (NOT $6 ? 'cluster' OR cluster = (SELECT id FROM clusters WHERE name = $6 ->> 'cluster'))
          AND (NOT $6 ? 'partition' OR p.partition = $6 ->> 'partition') AND (NOT $6 ? 'qos' OR p.qos = $6 ->> 'qos')
        GROUP BY 1, 2, 3, 4, 5, 6, 7
    ) sums (account, user_id, period, cluster, partition, qos, resource, amount, runs)
    WHERE amount <> 0 OR runs <> 0 OFFSET 0
) s, array_replace(ARRAY[s.account, s.user, period::text, s.cluster, partition, qos, s.resource], NULL, '') key
WHERE $1 IS NULL OR one.name || key > $1 ORDER BY one.name, key LIMIT $2::integer;

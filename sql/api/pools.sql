-- name: list_pools replan
SELECT a.id, a.version, r.name, NULL AS role, NULL AS user_id, ARRAY[a.name, r.name] AS _key
FROM accounts a JOIN pools p ON p.account = a.id JOIN resources r ON r.id = p.resource
WHERE sees_account($1::scope, a.id) AND a.merged_into IS NULL
  AND ($2::text[] IS NULL OR (a.name >= $2[1] AND ARRAY[a.name, r.name] > $2))
  AND ($4::text IS NULL OR a.id = (SELECT account FROM account_names WHERE folded = $4))
  AND ($5::text IS NULL OR r.name = $5)
ORDER BY a.name, r.name LIMIT $3::integer;

-- name: list_user_pools
-- A person has few accounts, so one plan suits all. 'manager' sorts before 'member'.
SELECT a.id, a.version, r.name, m.role, m.user_id, ARRAY[a.name, r.name] AS _key
FROM (SELECT account, user_id, min(role) AS role FROM members
      WHERE user_id = (SELECT id FROM users WHERE name = $4::text) GROUP BY 1, 2) m
CROSS JOIN LATERAL (SELECT * FROM accounts WHERE id = m.account OFFSET 0) a
CROSS JOIN LATERAL (SELECT resource FROM pools WHERE account = m.account OFFSET 0) p
JOIN resources r ON r.id = p.resource
WHERE sees_account($1::scope, a.id) AND ($2::text[] IS NULL OR ARRAY[a.name, r.name] > $2)
ORDER BY a.name, r.name LIMIT $3::integer;

-- name: accounts_with_pools replan
SELECT id, version FROM accounts
WHERE sees_account($1::scope, id) AND merged_into IS NULL AND id IN (SELECT account FROM pools) ORDER BY name;

-- name: pool_shares replan
-- Who used a pool from $3 through $4, as its balance counts it. Without $5, only the user $6 is named.
WITH opening AS (
    SELECT through, amount FROM openings WHERE (account, resource) = ($1::integer, $2::smallint)
), used AS (
    SELECT CASE WHEN $5::boolean OR user_id = $6::integer THEN user_id END AS user_id, sum(charged - refunded) AS amount
    FROM usage_days WHERE (account, resource) = ($1, $2) AND day BETWEEN $3::date AND $4::date
      AND day > coalesce((SELECT through FROM opening), '-infinity') GROUP BY 1
)
SELECT * FROM (
    SELECT CASE WHEN user_id IS NULL THEN 'other_members' WHEN user_id = 0 THEN 'no_member' ELSE 'member' END AS kind,
        (SELECT name FROM users WHERE id = nullif(user_id, 0)) AS "user", amount FROM used
    UNION ALL SELECT 'earlier_usage', NULL, amount FROM opening WHERE through BETWEEN $3 AND $4
    UNION ALL SELECT 'sub_accounts', NULL, sum(used - replaced + opening) FROM branch_days
              WHERE (account, resource) = ($1, $2) AND day BETWEEN $3 AND $4) shares
WHERE amount <> 0 ORDER BY amount DESC, "user", kind;

-- name: cluster_freshness
SELECT c.id, c.name, c.realm, c.until, c.source <> 'push' AS is_polled,
    floor(date_part('epoch', c.complete_through))::bigint AS complete_through, c.stall_seconds,
    e.steps_changed_at::text, c.resources, c.policy,
    is_read_through('infinity', c.complete_through, c.until, (SELECT timezone FROM ledger)) AS is_finished
FROM clusters c LEFT JOIN enforcement e ON e.cluster = c.id WHERE c.is_configured;

-- name: stops_in_force
SELECT DISTINCT account, resource, user_id FROM enforcement_steps
WHERE cluster = $1::smallint AND wanted = 'stopped' AND status IN ('in_force', 'set_by_hand');

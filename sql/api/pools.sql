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

-- name: cluster_freshness
SELECT c.id, c.name, c.realm, c.until, c.source <> 'push', floor(date_part('epoch', c.complete_through))::bigint,
    c.stall_seconds, e.steps_changed_at::text, c.resources, c.policy
FROM clusters c LEFT JOIN enforcement e ON e.cluster = c.id WHERE c.is_configured;

-- name: stops_in_force
SELECT DISTINCT account, resource, user_id FROM enforcement_steps
WHERE cluster = $1::smallint AND wanted = 'stopped' AND status IN ('in_force', 'set_by_hand');

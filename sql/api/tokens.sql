-- name: list_tokens replan
SELECT id, name, role, (SELECT name FROM users WHERE id = t.user_id) AS user,
    (SELECT name FROM clusters WHERE id = t.cluster) AS cluster, accounts, created_at, expires_at, revoked_at,
    last_used_at, id AS _key
FROM tokens t WHERE ($1::bigint IS NULL OR id = $1) AND ($2::integer IS NULL OR id > $2) ORDER BY id LIMIT $3::integer;

-- name: token_expiry
SELECT floor(extract(epoch FROM expires_at))::bigint FROM tokens WHERE id = $1::integer AND expires_at IS NOT NULL;

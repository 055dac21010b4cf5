-- name: identify
-- $1 is a token's digest, $2 the person whose view is wanted, and $3 an account's folded name.
-- is_manager is null for a person who is not a member. A row's xmin is new after each update.
SELECT a.id, a.version, a.name, token_covers(t.patterns, coalesce(a.name, $3::text)) AS is_covered,
    is_manager(a.id, w.user_id),
    t.id AS token, t.role, t.expires_at <= now() AS has_expired, t.patterns, w.user_id,
    t.id IS NOT NULL AND coalesce(t.last_used_at < now() - interval '1 minute', true) AS needs_stamp,
    cluster_name(t.cluster) AS cluster, user_name(t.user_id) AS token_user,
    concat(ARRAY(SELECT xmin FROM clusters), ARRAY(SELECT xmin FROM enforcement)) AS clusters_stamp
FROM (SELECT) one
LEFT JOIN tokens t ON t.digest = $1::text AND t.revoked_at IS NULL
LEFT JOIN accounts a ON a.id = (SELECT account FROM account_names WHERE folded = $3::text)
CROSS JOIN LATERAL (SELECT coalesce(t.user_id, user_named($2::text)) AS user_id OFFSET 0) w;

-- name: find_account
SELECT a.id, a.version, a.name, token_covers($2::text[], coalesce(a.name, $1::text)) AS is_covered,
    is_manager(a.id, $3::integer)
FROM (SELECT) one LEFT JOIN accounts a ON a.id = (SELECT account FROM account_names WHERE folded = $1::text);

-- name: find_scope
WITH covered (ids) AS MATERIALIZED (
    SELECT CASE WHEN $1::text[] IS NOT NULL THEN ARRAY(SELECT id FROM accounts WHERE token_covers($1, name)) END
), own AS (
    SELECT DISTINCT account, role FROM account_roles, covered WHERE user_id = $2::integer AND (ids IS NULL OR account = ANY(ids))
)
SELECT CASE WHEN $2::integer IS NULL THEN (ids, ids, NULL, ids)::scope
            ELSE (ARRAY(SELECT account FROM own), ARRAY(SELECT account FROM own WHERE role = 'manager'), $2::integer,
                  ids)::scope END
FROM covered;

-- name: stamp_token
-- If another request is updating it, that is enough.
UPDATE tokens SET last_used_at = now()
WHERE id = (SELECT id FROM tokens WHERE id = $1::integer FOR NO KEY UPDATE SKIP LOCKED);

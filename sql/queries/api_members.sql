-- name: list_members replan
-- 'manager' sorts before 'member'.
SELECT u.name AS "user", min(m.role) AS role, u.email, min(m.role) FILTER (WHERE m.cluster = 0) AS admin_role,
    coalesce(jsonb_agg(c.name ORDER BY c.name) FILTER (WHERE m.cluster <> 0), '[]') AS clusters, u.name AS _key
FROM members m JOIN users u ON u.id = m.user_id LEFT JOIN clusters c ON c.id = m.cluster
WHERE m.account = $1::integer AND ($2::text IS NULL OR u.name > $2) AND ($4::integer IS NULL OR u.id = $4)
GROUP BY u.id ORDER BY u.name LIMIT $3::integer;

-- name: put_member
INSERT INTO members VALUES ($1::integer, $2::integer, $3::text)
ON CONFLICT (account, user_id, cluster) DO UPDATE SET role = excluded.role;

-- name: drop_member
WITH dropped AS (DELETE FROM members WHERE (account, user_id, cluster) = ($1::integer, $2::integer, 0) RETURNING role)
SELECT (SELECT role FROM dropped), string_agg(c.name, ', ' ORDER BY c.name)
FROM members m JOIN clusters c ON c.id = m.cluster WHERE (m.account, m.user_id) = ($1, $2);

-- name: is_erased
SELECT erased_at IS NOT NULL FROM users WHERE id = $1::integer;

-- name: list_members
-- 'manager' sorts before 'member'.
SELECT u.name AS "user", min(m.role) AS role, u.email, min(m.role) FILTER (WHERE m.cluster = 0) AS admin_role,
    coalesce(jsonb_agg(c.name ORDER BY c.name) FILTER (WHERE m.cluster <> 0), '[]') AS clusters, u.name AS _key
FROM members m JOIN users u ON u.id = m.user_id LEFT JOIN clusters c ON c.id = m.cluster
WHERE m.account = $1::integer AND ($2::text IS NULL OR u.name > $2) AND ($4::integer IS NULL OR u.id = $4)
GROUP BY u.id ORDER BY u.name LIMIT $3::integer;

-- name: put_member
-- Gives the role that an admin had set before.
INSERT INTO members VALUES ($1::integer, $2::integer, $3::text)
ON CONFLICT (account, user_id, cluster) DO UPDATE SET role = excluded.role
RETURNING (SELECT role FROM members WHERE (account, user_id, cluster) = ($1, $2, 0)) AS role;

-- name: without_association replan
-- These members, as text. Null where no cluster's associations are known, or allot makes them.
SELECT short_list(array_agg(format('%s in %s', u.name, a.name) ORDER BY a.name, u.name))
FROM unnest($1::integer[], $2::integer[]) m (account, user_id)
JOIN accounts a ON a.id = m.account JOIN users u ON u.id = m.user_id
WHERE EXISTS (SELECT FROM associations) AND NOT EXISTS (SELECT FROM provisioning WHERE mode = 'on')
  AND NOT EXISTS (SELECT FROM associations s WHERE (s.user_id, s.account) = (m.user_id, m.account));

-- name: only_resource
-- The only one that is granted to the account or above it, or else that the tariffs charge.
SELECT id, name FROM resources WHERE id =
       coalesce((SELECT min(resource) FROM grants WHERE account IN (SELECT account_lineage($1::integer)) AND NOT is_revoked
                 HAVING count(DISTINCT resource) = 1),
                (SELECT min(resource) FROM clusters, unnest(resources) resource HAVING count(DISTINCT resource) = 1));

-- name: drop_member
WITH dropped AS (DELETE FROM members WHERE (account, user_id, cluster) = ($1::integer, $2::integer, 0) RETURNING role)
SELECT (SELECT role FROM dropped), string_agg(c.name, ', ' ORDER BY c.name)
FROM members m JOIN clusters c ON c.id = m.cluster WHERE (m.account, m.user_id) = ($1, $2);

-- name: find_person
SELECT id, erased_at IS NOT NULL FROM users WHERE name = $1::text;

-- name: import_members replan
-- A row with no role keeps the one that the member has. Of two rows for one member, the higher role counts.
-- $6 marks an exported list. There a role that the member has through Slurm must not become an admin's setting.
WITH sheet AS (
    SELECT * FROM unnest($1::integer[], $2::integer[], $3::text[], $4::text[]) s (account, user_id, role, email)
), wanted AS (
    SELECT s.account, s.user_id, coalesce(min(s.role), min(m.role), 'member') AS role, min(m.role) AS was
    FROM sheet s LEFT JOIN (SELECT * FROM members WHERE cluster = 0) m USING (account, user_id)
    GROUP BY s.account, s.user_id
    HAVING NOT $6::boolean OR min(s.role) IS DISTINCT FROM
        (SELECT min(role) FROM members o WHERE (o.account, o.user_id) = (s.account, s.user_id))
), written AS (
    INSERT INTO members SELECT account, user_id, role FROM wanted WHERE role IS DISTINCT FROM was
    ON CONFLICT (account, user_id, cluster) DO UPDATE SET role = excluded.role
), removed AS (
    DELETE FROM members m WHERE $5::boolean AND cluster = 0 AND account IN (SELECT account FROM sheet)
      AND NOT EXISTS (SELECT FROM sheet s WHERE (s.account, s.user_id) = (m.account, m.user_id))
    RETURNING account, user_id, NULL::text AS role, role AS was
), addressed AS (
    UPDATE users u SET email = s.email FROM (SELECT user_id, min(email) AS email FROM sheet GROUP BY 1) s
    WHERE u.id = s.user_id AND s.email IS NOT NULL AND u.email IS DISTINCT FROM s.email RETURNING u.id
), changes AS (
    SELECT * FROM wanted WHERE role IS DISTINCT FROM was UNION ALL SELECT * FROM removed
)
SELECT count(*) FILTER (WHERE was IS NULL) AS added, count(*) FILTER (WHERE role <> was) AS changed,
    count(*) FILTER (WHERE role IS NULL) AS removed, (SELECT count(*) FROM addressed) AS emails,
    coalesce(jsonb_agg(jsonb_build_object('account', a.name, 'user', u.name, 'role', role, 'was', was)
                       ORDER BY a.name, u.name), '[]') AS rows,
    coalesce(jsonb_agg(jsonb_build_array(account, user_id, role)), '[]') AS _journalled
FROM changes JOIN accounts a ON a.id = account JOIN users u ON u.id = user_id;

-- name: set_email
UPDATE users SET email = $2::text WHERE id = $1::integer;

-- name: caps_looser_than_default
-- The users whose own cap on the resource $2 allows more than the default cap, as text; or null.
SELECT short_list(array_agg(u.name ORDER BY u.name))
FROM member_caps c JOIN member_caps d USING (account, resource) JOIN users u ON u.id = c.user_id
WHERE (account, resource, d.user_id) = ($1::integer, $2::smallint, 0) AND (c.amount > d.amount OR c.is_monthly > d.is_monthly);

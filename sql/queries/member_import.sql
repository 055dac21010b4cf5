-- name: import_members replan
-- A row with no role keeps the one that the member has. Of two rows for one member, the higher role counts.
WITH sheet AS (
    SELECT * FROM unnest($1::integer[], $2::integer[], $3::text[], $4::text[]) s (account, user_id, role, email)
), wanted AS (
    SELECT account, user_id, coalesce(min(s.role), min(m.role), 'member') AS role, min(m.role) AS was
    FROM sheet s LEFT JOIN (SELECT * FROM members WHERE cluster = 0) m USING (account, user_id) GROUP BY 1, 2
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

-- name: new_account_names
SELECT count(*), array_to_string((array_agg(name ORDER BY name))[:10], ', ') FROM accounts
WHERE id = ANY($1::integer[]) AND xmin = pg_current_xact_id()::xid;

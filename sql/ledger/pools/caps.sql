-- name: cap_usage
SELECT c.user_id, u.name AS user_name, r.name AS resource, c.amount,
    (SELECT coalesce(sum(d.charged - d.refunded), 0) FROM usage_days d
     WHERE (d.account, d.user_id, d.resource) = (c.account, c.user_id, c.resource)
       AND d.day BETWEEN coalesce(p.starts, '-infinity') AND $3::date) AS used
FROM member_caps c JOIN users u ON u.id = c.user_id JOIN resources r ON r.id = c.resource
LEFT JOIN unnest($4::smallint[], $5::date[]) p (resource, starts) ON p.resource = c.resource
WHERE c.account = $1::integer AND $2::integer IN (0, c.user_id)
ORDER BY u.name, r.name;

-- name: put_cap
INSERT INTO member_caps VALUES ($1::integer, $2::integer, $3::smallint, $4::numeric)
ON CONFLICT (account, user_id, resource) DO UPDATE SET amount = excluded.amount;

-- name: drop_cap
DELETE FROM member_caps WHERE (account, user_id, resource) = ($1::integer, $2::integer, $3::smallint) RETURNING amount;

-- name: put_cap
INSERT INTO member_caps VALUES ($1::integer, $2::integer, $3::smallint, $4::numeric)
ON CONFLICT (account, user_id, resource) DO UPDATE SET amount = excluded.amount;

-- name: drop_cap
DELETE FROM member_caps WHERE (account, user_id, resource) = ($1::integer, $2::integer, $3::smallint) RETURNING amount;

-- name: add_entry
INSERT INTO entries (kind, token_id, user_id, account, resource, reason, detail, undoes)
VALUES ($1::text, $2::integer, $3::integer, $4::integer, $5::smallint, $6::text, coalesce($7::jsonb, '{}'), $8::bigint)
RETURNING id;

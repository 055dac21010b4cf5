-- name: add_entry
INSERT INTO entries (kind, token_id, user_id, account, resource, reason, detail, undoes, id) OVERRIDING SYSTEM VALUE
VALUES ($1::text, $2::integer, $3::integer, $4::integer, $5::smallint, $6::text, coalesce($7::jsonb, '{}'), $8::bigint,
        coalesce($9::bigint, nextval('entries_id_seq')))
RETURNING id;

-- name: reserve_entry
SELECT nextval('entries_id_seq');

-- name: lock_entry
SELECT FROM entries WHERE id = $1::bigint FOR UPDATE;

-- name: entry_to_undo
SELECT kind, account, resource, detail, (SELECT id FROM entries u WHERE u.undoes = e.id) FROM entries e
WHERE id = $1::bigint;

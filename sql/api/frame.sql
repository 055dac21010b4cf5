-- name: cursor_key
SELECT md5('cursors ' || identity) FROM ledger;

-- name: store_reply
INSERT INTO replies (key, fingerprint, status, etag, body) VALUES ($1::text, $2::text, $3::smallint, $4::text, $5::json);

-- name: find_reply
SELECT fingerprint, status, etag, body FROM replies WHERE key = $1::text;

-- name: forget_old_replies
DELETE FROM replies WHERE at < now() - interval '7 days';

-- name: reach_ledger
SELECT FROM ledger;

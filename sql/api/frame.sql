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

-- name: accounts_above
-- The top first.
SELECT above, (SELECT version FROM accounts WHERE id = above) FROM branch_links
WHERE below = $1::integer AND $2::date BETWEEN starts AND ends ORDER BY depth DESC;

-- name: create_link
WITH forgotten AS (
    DELETE FROM sessions WHERE digest IN (SELECT digest FROM sessions WHERE expires_at < now() FOR UPDATE SKIP LOCKED)
)
INSERT INTO sessions (digest, token_id, user_id, expires_at, uid, uid_clusters)
VALUES ($1::text, $2::integer, $3::integer, now() + make_interval(secs => $4::integer), $5::bigint, $6::smallint[])
RETURNING expires_at;

-- name: open_session
UPDATE sessions s SET digest = $2::text, is_open = true, expires_at = now() + make_interval(secs => $3::integer)
WHERE digest = $1::text AND NOT is_open AND expires_at > now()
    AND NOT EXISTS (SELECT FROM tokens t WHERE t.id = s.token_id AND (t.revoked_at IS NOT NULL OR t.expires_at <= now()))
RETURNING expires_at;

-- name: find_session
SELECT t.digest, u.name, s.uid, s.uid_clusters
FROM sessions s LEFT JOIN tokens t ON t.id = s.token_id LEFT JOIN users u ON u.id = s.user_id
WHERE s.digest = $1::text AND s.is_open AND s.expires_at > now()
    AND t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true) AND u.erased_at IS NULL;

-- name: end_session
DELETE FROM sessions WHERE digest = $1::text;

-- name: token_name
SELECT name FROM tokens WHERE id = $1::integer;

-- name: use_credential
-- Fails as a duplicate the second time. A credential is valid for at most an hour before and after it was
-- made. The commit does not wait for the disk, so that this does not slow down a read.
WITH expired AS (
    DELETE FROM used_credentials WHERE digest IN (
        SELECT digest FROM used_credentials WHERE at < now() - interval '3 hours' ORDER BY at LIMIT 10
        FOR UPDATE SKIP LOCKED)
)
INSERT INTO used_credentials (digest) VALUES ($1::text) RETURNING set_config('synchronous_commit', 'off', true);

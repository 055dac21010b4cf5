-- name: create_token
INSERT INTO tokens (digest, name, role, user_id, cluster, expires_at, accounts, patterns)
VALUES ($1::text, $2::text, $3::text, $4::integer, $5::smallint, $6::timestamptz, $7::jsonb,
        CASE WHEN $7::jsonb IS NOT NULL THEN ARRAY(
            SELECT translate(regexp_replace(lower(glob), '([\\%_])', '\\\1', 'g'), '*?', '%_')
            FROM jsonb_array_elements_text($7::jsonb) glob) END)
RETURNING id;

-- name: has_tokens
SELECT EXISTS (SELECT FROM tokens);

-- name: revoke_token
UPDATE tokens SET revoked_at = now() WHERE id = $1::bigint AND revoked_at IS NULL RETURNING id AS token, role;

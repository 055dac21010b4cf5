-- name: create_token
INSERT INTO tokens (digest, name, role, user_id, cluster, expires_at, accounts, patterns)
VALUES ($1::text, $2::text, $3::text, $4::integer, $5::smallint, $6::timestamptz, $7::jsonb,
        CASE WHEN $7::jsonb IS NOT NULL THEN ARRAY(
            SELECT translate(regexp_replace(glob, '([\\%_])', '\\\1', 'g'), '*?', '%_')
            FROM jsonb_array_elements_text($7::jsonb) glob) END)
RETURNING id;

-- name: has_tokens
SELECT EXISTS (SELECT FROM tokens);

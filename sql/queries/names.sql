-- New keys go in sorted, so that two transactions that make the same ones cannot deadlock. NOT EXISTS spares
-- the sequences, which ON CONFLICT alone would use up.

-- name: names_version
SELECT names_version, identity FROM ledger;

-- name: raise_names_version
UPDATE ledger SET names_version = names_version + 1;

-- name: erasures
SELECT encode(erased_digest, 'hex'), id, extract(epoch FROM erased_at)::bigint FROM users
WHERE erased_at IS NOT NULL ORDER BY erased_at;

-- name: create_accounts
-- IS TRUE makes the last test a hashed look-up. As a join it would be quadratic under prefer_indexes.
WITH missing AS (
    SELECT DISTINCT ON (folded) name, folded FROM unnest($1::text[], $2::text[]) WITH ORDINALITY w (name, folded, place)
    WHERE NOT EXISTS (SELECT FROM account_names n WHERE n.folded = w.folded) ORDER BY folded, place
), wanted AS (
    SELECT *, nextval('accounts_id_seq')::integer AS id FROM missing
), made AS (
    INSERT INTO account_names SELECT folded, id, name FROM wanted ON CONFLICT DO NOTHING RETURNING account
)
INSERT INTO accounts (id, name) SELECT id, name FROM wanted WHERE (id IN (SELECT account FROM made)) IS TRUE;

-- name: find_accounts
SELECT place, account FROM unnest($1::text[], $2::text[]) WITH ORDINALITY w (name, folded, place)
JOIN account_names USING (folded);

-- name: resolve_accounts
SELECT place, name FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN accounts USING (id);

-- name: create_resources
INSERT INTO resources (name) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM resources WHERE name = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_resources
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w (name, place) JOIN resources USING (name);

-- name: resolve_resources
SELECT place, name FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN resources USING (id);

-- name: create_users
INSERT INTO users (name) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM users WHERE name = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_users
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w (name, place) JOIN users USING (name);

-- name: resolve_users
SELECT place, name FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN users USING (id);

-- name: create_classes
INSERT INTO classes (key) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM classes WHERE key = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_classes
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w (key, place) JOIN classes USING (key);

-- name: resolve_classes
SELECT place, key FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN classes USING (id);

-- name: create_owners
INSERT INTO owners (key) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM owners WHERE key = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_owners
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w (key, place) JOIN owners USING (key);

-- name: resolve_owners
SELECT place, key FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN owners USING (id);

-- name: create_shapes
INSERT INTO shapes (key) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM shapes WHERE key = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_shapes
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w (key, place) JOIN shapes USING (key);

-- name: resolve_shapes
SELECT place, key FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN shapes USING (id);

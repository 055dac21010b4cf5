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

-- name: create_$table
-- for: resources.name users.name partition_qos.key source_accounts.key job_resources.key
INSERT INTO $table ($column) SELECT w FROM unnest($1::text[]) w
WHERE NOT EXISTS (SELECT FROM $table WHERE $column = w) ORDER BY w ON CONFLICT DO NOTHING;

-- name: find_$table
-- for: resources.name users.name partition_qos.key source_accounts.key job_resources.key
SELECT place, id FROM unnest($1::text[]) WITH ORDINALITY w ($column, place) JOIN $table USING ($column);

-- name: resolve_$table
-- for: resources.name users.name partition_qos.key source_accounts.key job_resources.key accounts.name
SELECT place, $column FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN $table USING (id);

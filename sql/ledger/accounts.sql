-- name: edit_account
UPDATE accounts SET revision = revision + 1,
    title = CASE WHEN $2::jsonb ? 'title' THEN $2 ->> 'title' ELSE title END,
    contact = CASE WHEN $2 ? 'contact' THEN $2 ->> 'contact' ELSE contact END,
    outside_id = CASE WHEN $2 ? 'outside_id' THEN $2 ->> 'outside_id' ELSE outside_id END,
    tags = CASE WHEN $2 ? 'tags' THEN ARRAY(SELECT DISTINCT jsonb_array_elements_text($2 -> 'tags') ORDER BY 1)
                ELSE tags END,
    parent_source = CASE WHEN $2 -> 'parent_follows_slurm' = 'true' THEN nullif(parent_source, 0)
                         WHEN $2 ? 'parent_follows_slurm' THEN 0 ELSE parent_source END
WHERE id = $1::integer;

-- name: set_account_state
UPDATE accounts SET state = $2::text, revision = revision + 1 WHERE id = $1::integer;

-- name: claim_account_name
INSERT INTO account_names VALUES ($2::text, $1::integer, $3::text)
ON CONFLICT (folded) DO UPDATE SET account = account_names.account RETURNING account;

-- name: free_merged_name
UPDATE accounts SET name = format('%s (merged %s)', name, id) WHERE merged_into = $1::integer AND name = $2::text;

-- name: rename_account
WITH confirmations AS (
    UPDATE enforcement e SET confirmed = array_replace(confirmed, a.name, $2::text)
    FROM accounts a WHERE a.id = $1::integer AND a.name = ANY(e.confirmed)
)
UPDATE accounts SET name = $2, revision = revision + 1 WHERE id = $1;

-- name: ACCOUNTS_ABOVE part
SELECT DISTINCT above FROM branch_links WHERE below = ANY((SELECT $1::integer[])::integer[])

-- name: lock_accounts
-- The tops come first. Whoever holds one may then lock the rest of its branch in any order.
-- IS TRUE makes the list a hash table. As a join it would be read again for each account.
WITH former AS MATERIALIZED (
    SELECT id, version FROM accounts WHERE id = ANY((SELECT $1::integer[]) || ARRAY(ACCOUNTS_ABOVE))
    ORDER BY NOT includes_children OR EXISTS (SELECT FROM branch_links WHERE below = id OFFSET 0), id FOR NO KEY UPDATE
)
UPDATE accounts a SET version = next_version(a.version) FROM former
WHERE a.id = former.id AND (former.id IN (SELECT unnest((SELECT $1)))) IS TRUE RETURNING a.id, former.version;

-- name: outdate_accounts_above
-- A statement of its own, because the tree may have changed while lock_accounts waited.
UPDATE accounts SET version = next_version(version) WHERE id = ANY(ARRAY(ACCOUNTS_ABOVE));

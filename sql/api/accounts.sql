-- name: list_accounts replan
SELECT a.name AS account, a.state, a.title, a.contact, to_jsonb(a.tags) AS tags, a.outside_id, a.revision,
    CASE WHEN sees_account($1::scope, a.parent) THEN (SELECT name FROM accounts WHERE id = a.parent) END AS parent,
    a.name AS _key
FROM accounts a
WHERE sees_account($1::scope, a.id) AND a.merged_into IS NULL AND ($2::text IS NULL OR a.name > $2)
  AND ($4::integer IS NULL OR a.id = $4)
  AND ($5::text IS NULL OR strpos(lower(concat_ws(' ', a.name, a.title)), lower($5)) > 0)
  AND ($6::text IS NULL OR a.state = $6) AND ($7::text IS NULL OR $7 = ANY(a.tags))
ORDER BY a.name LIMIT $3::integer;

-- name: account_standing
SELECT revision, state, name FROM accounts WHERE id = $1::integer;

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

-- name: set_parent
UPDATE accounts SET parent = $2::integer, parent_source = 0
WHERE id = $1::integer AND id NOT IN (SELECT account_lineage($2::integer)) RETURNING id;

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

-- name: new_account_names replan
-- The first $2 of those whose row this transaction wrote, in the list's order; null where there are none.
SELECT array_to_string((array_agg(name ORDER BY place))[:$2::integer], ', ')
    || CASE WHEN count(*) > $2 THEN format(' and %s more', count(*) - $2) ELSE '' END
FROM (SELECT id, min(place) AS place FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) GROUP BY id) listed
JOIN accounts a USING (id) WHERE a.xmin = pg_current_xact_id()::xid;

-- name: list_entries replan
-- An entry may concern any member, so it takes a manager to see it. Its detail may name other accounts.
SELECT e.id, e.at, e.kind, (SELECT name FROM accounts WHERE id = e.account) AS account,
    (SELECT name FROM resources WHERE id = e.resource) AS resource, e.reason,
    (SELECT name FROM tokens WHERE id = e.token_id) AS token, (SELECT name FROM users WHERE id = e.user_id) AS user,
    e.undoes, (SELECT id FROM entries WHERE undoes = e.id) AS undone_by,
    CASE WHEN ($1::scope).managed IS NULL THEN e.detail END AS detail, e.id AS _key
FROM entries e
WHERE sees_work($1::scope, coalesce((SELECT merged_into FROM accounts WHERE id = e.account), e.account), NULL)
  AND ($2::bigint IS NULL OR e.id < $2) AND ($4::bigint IS NULL OR e.id = $4)
  AND ($5::text IS NULL OR e.account = ANY(ARRAY(
      SELECT id FROM account_names JOIN accounts ON account IN (id, merged_into) WHERE folded = $5)))
  AND ($6::text IS NULL OR e.resource = (SELECT id FROM resources WHERE name = $6))
  AND ($7::text IS NULL OR e.kind = $7)
  AND ($8::date IS NULL OR e.at >= (SELECT $8::timestamp AT TIME ZONE timezone FROM ledger))
  AND ($9::date IS NULL OR e.at < (SELECT ($9 + 1)::timestamp AT TIME ZONE timezone FROM ledger))
ORDER BY e.id DESC LIMIT $3::integer;

-- name: lock_entry
SELECT FROM entries WHERE id = $1::bigint FOR UPDATE;

-- name: entry_to_undo
SELECT kind, account, detail ->> 'part_of', (SELECT id FROM entries u WHERE u.undoes = e.id) FROM entries e
WHERE id = $1::bigint;

-- name: list_accounts replan
SELECT a.name AS account, a.state, a.title, a.contact, to_jsonb(a.tags) AS tags, a.outside_id, a.revision,
    (SELECT name FROM accounts WHERE id = a.parent AND sees_account($1::scope, id)) AS parent, a.name AS _key
FROM accounts a
WHERE sees_account($1::scope, a.id) AND a.merged_into IS NULL AND ($2::text IS NULL OR a.name > $2)
  AND ($4::integer IS NULL OR a.id = $4)
  AND ($5::text IS NULL OR strpos(lower(concat_ws(' ', a.name, a.title)), lower($5)) > 0)
  AND ($6::text IS NULL OR a.state = $6) AND ($7::text IS NULL OR $7 = ANY(a.tags))
ORDER BY a.name LIMIT $3::integer;

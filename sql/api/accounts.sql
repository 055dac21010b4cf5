-- name: SEES_PARENT part
-- Under an account's path the scope is that account alone, so the person $8 is asked too.
(sees_account($1::scope, a.parent)
 OR ($8::integer IS NOT NULL AND EXISTS (SELECT FROM account_roles WHERE (account, user_id) = (a.parent, $8))))

-- name: list_accounts replan
-- The route has checked the account $4. It may be newer than the caller's scope.
SELECT a.name AS account, a.state, a.title, a.contact, to_jsonb(a.tags) AS tags, a.outside_id, a.revision,
    CASE WHEN SEES_PARENT THEN (SELECT name FROM accounts WHERE id = a.parent) END AS parent,
    CASE WHEN a.parent IS NOT NULL AND SEES_PARENT THEN nullif(a.parent_from, '-infinity') END AS parent_from,
    a.includes_children,
    a.includes_children OR EXISTS (SELECT FROM branch_links WHERE below = a.id AND ends = 'infinity' OFFSET 0) AS in_branch,
    t.price_list, CASE WHEN t.price_list IS NOT NULL THEN t.listed_from END AS billed_from, t.billing_code,
    t.monthly_limit, t.invoice_language, a.name AS _key
FROM accounts a LEFT JOIN LATERAL (
    SELECT term_on(a.id, 'price_list', 'infinity') AS price_list, term_on(a.id, 'billing_code', 'infinity') AS billing_code,
        term_on(a.id, 'monthly_limit', 'infinity') AS monthly_limit,
        term_on(a.id, 'invoice_language', 'infinity') AS invoice_language,
        max(starts) FILTER (WHERE changes ? 'price_list') AS listed_from
    FROM terms WHERE account = a.id HAVING count(*) > 0) t ON true
WHERE CASE WHEN $4::integer IS NULL THEN sees_account($1::scope, a.id) ELSE a.id = $4 END
  AND a.merged_into IS NULL AND ($2::text IS NULL OR a.name > $2)
  AND ($5::text IS NULL OR strpos(lower(concat_ws(' ', a.name, a.title)), lower($5)) > 0)
  AND ($6::text IS NULL OR a.state = $6) AND ($7::text IS NULL OR $7 = ANY(a.tags))
ORDER BY a.name LIMIT $3::integer;

-- name: account_revision
SELECT revision, state, name FROM accounts WHERE id = $1::integer;

-- name: branch_path
-- An account and those above it whose pools count it today.
SELECT id FROM accounts WHERE (id IN ($1::integer, $2::integer) AND branch_top(id) IS NOT NULL)
    OR id = ANY(ARRAY(SELECT above FROM branch_links WHERE below IN ($1, $2) AND ends = 'infinity'));

-- name: hidden_in_subtree
SELECT FROM subtree($2::integer) s (id) JOIN accounts USING (id) WHERE NOT token_covers($1::text[], name) LIMIT 1;

-- name: new_account_names replan
-- Those whose row this transaction wrote, in the list's order; null where there are none.
SELECT short_list(array_agg(name ORDER BY place))
FROM (SELECT id, min(place) AS place FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) GROUP BY id) listed
JOIN accounts a USING (id) WHERE a.xmin = pg_current_xact_id()::xid;

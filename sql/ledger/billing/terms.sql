-- name: declare_billing
UPDATE ledger SET currency = $1::text, invoice_sender = $2::text
WHERE (currency, invoice_sender) IS DISTINCT FROM ($1, $2);

-- name: invoiced_currency
SELECT currency FROM closings WHERE EXISTS (SELECT FROM invoices) ORDER BY month DESC LIMIT 1;

-- name: ledger_currency
SELECT currency FROM ledger;

-- name: price_lists
SELECT list FROM prices GROUP BY list ORDER BY list;

-- name: customers_of_list
SELECT DISTINCT account FROM terms JOIN accounts ON id = account
WHERE changes ->> 'price_list' = $1::text AND merged_into IS NULL;

-- name: add_price
INSERT INTO prices VALUES ($1::bigint, $2::text, $3::smallint, $4::date, $5::bigint);

-- name: follow_terms replan
-- A customer and its branch may use whatever has a price, with no grant. So the balances below it depend on its terms.
-- $1 is a price list and $2 an account; one is null.
WITH priced AS (
    SELECT * FROM priced_pools WHERE list = $1::text OR account = $2::integer
), outdated AS (
    UPDATE accounts SET version = next_version(version)
    WHERE id IN (SELECT below FROM branch_links WHERE above IN (SELECT account FROM priced UNION SELECT $2))
)
INSERT INTO pools
SELECT account, resource FROM priced
UNION SELECT below, resource FROM priced JOIN branch_links ON above = account AND ends = 'infinity'
ON CONFLICT DO NOTHING;

-- name: delete_price
DELETE FROM prices WHERE entry = $1::bigint;

-- name: list_of_price
SELECT list FROM prices WHERE entry = $1::bigint;

-- name: terms_around
-- What a change of the account $1 from the day $2 needs to know.
SELECT term_on($1::integer, 'price_list', $2::date) AS list,
    (SELECT changes ->> 'price_list' FROM terms WHERE account = $1 AND changes ->> 'price_list' IS NOT NULL
     ORDER BY starts < $2, abs(starts - $2), entry DESC LIMIT 1) AS nearest_list,
    first.day AS first_day, first.day < (SELECT max(month) + interval '1 month' FROM closings) AS is_invoiced,
    (SELECT name FROM branch_links JOIN accounts ON id = above WHERE below = $1 AND ends = 'infinity'
     ORDER BY depth DESC LIMIT 1) AS top
FROM (SELECT min(starts) AS day FROM billed_periods($1)) first;

-- name: billed_inside_branch
SELECT a.name FROM subtree($1::integer) s (id) JOIN accounts a USING (id)
WHERE id IN (SELECT account FROM terms) AND EXISTS (SELECT FROM branch_links WHERE below = s.id AND ends = 'infinity')
  AND coalesce(term_on(id, 'price_list', $2::date), term_on(id, 'price_list', 'infinity')) IS NOT NULL
ORDER BY a.name LIMIT 1;

-- name: customers_around replan
-- The accounts $1 and $2, and the customers that have ever been above or below them. None where nobody is billed.
WITH RECURSIVE asked (id) AS (
    SELECT unnest(ARRAY[$1::integer, $2::integer]) WHERE EXISTS (SELECT FROM terms)
), down (id) AS (
    TABLE asked UNION SELECT p.account FROM down JOIN account_parents p ON p.parent = down.id
), up (id) AS (
    TABLE asked UNION SELECT p.parent FROM up JOIN account_parents p ON p.account = up.id
)
SELECT coalesce(array_agg(id), '{}') FROM (TABLE asked UNION (TABLE down UNION TABLE up) INTERSECT SELECT account FROM terms) c;

-- name: usage_under_terms replan
-- What the accounts $1 and their branches used on billed days before $2, allowance or not.
SELECT period_of('month', day) AS month, p.list, u.resource, sum(amount) AS amount
FROM unnest($1::integer[]) c (id), billed_periods(c.id) p, LATERAL (
    SELECT resource, day, charged - refunded AS amount FROM pool_days d LEFT JOIN openings o USING (account, resource)
    WHERE account = c.id AND (day <= o.through) IS NOT TRUE
    UNION ALL SELECT resource, day, used - replaced FROM branch_days WHERE account = c.id) u
WHERE day BETWEEN p.starts AND least(p.ends, $2::date - 1)
GROUP BY 1, 2, 3 HAVING sum(amount) <> 0 ORDER BY 1, 2, 3;

-- name: add_terms
INSERT INTO terms VALUES ($1::bigint, $2::integer, $3::date, $4::boolean, $5::jsonb);

-- name: cancel_billing_before
INSERT INTO terms
SELECT DISTINCT $1::bigint, account, starts, true, '{"price_list": null}'::jsonb FROM terms
WHERE account = $2::integer AND starts < $3::date AND changes ? 'price_list';

-- name: raise_revision
UPDATE accounts SET revision = revision + 1 WHERE id = $1::integer;

-- name: terms_customer
SELECT account_after_merges($1::integer);

-- name: delete_terms
DELETE FROM terms WHERE entry = $1::bigint;

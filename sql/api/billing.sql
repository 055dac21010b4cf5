-- name: list_prices replan
-- Only the prices that apply: a later entry for the same day replaces an earlier one.
SELECT list, resource, unit, trim_scale(price * 0.000000001)::text AS price, (SELECT currency FROM ledger), starts AS "from",
    lead(starts) OVER (PARTITION BY list, resource ORDER BY starts) - 1 AS "to", entry
FROM (SELECT DISTINCT ON (list, r.name, starts) list, r.name AS resource, r.unit, price, starts, entry
      FROM prices JOIN resources r ON r.id = resource WHERE $1::text IS NULL OR list = $1
      ORDER BY list, r.name, starts, entry DESC) p
ORDER BY list, resource, starts;

-- name: list_terms
SELECT starts AS "from", term_on($1::integer, 'price_list', starts) AS price_list,
    term_on($1, 'billing_code', starts) AS billing_code, term_on($1, 'monthly_limit', starts) AS monthly_limit,
    term_on($1, 'invoice_language', starts) AS invoice_language, max(entry) AS entry
FROM terms WHERE account = $1 GROUP BY starts ORDER BY starts;

-- name: list_invoices replan
-- After a merge, the other account's invoices are the survivor's.
SELECT number FROM invoices i JOIN accounts a ON a.id = i.account
WHERE sees_account($1::scope, coalesce(a.merged_into, a.id)) AND ($2::integer IS NULL OR number > $2)
  AND ($4::text IS NULL OR i.account IN (SELECT id FROM account_names JOIN accounts ON account IN (id, merged_into)
                                         WHERE folded = $4))
  AND ($5::date IS NULL OR month = $5) AND ($6::bigint IS NULL OR number = $6)
ORDER BY number LIMIT $3::integer;

-- name: list_closings
SELECT to_char(month, 'YYYY-MM') AS month, true AS closed, issued_on, entry, currency, i.count AS invoice_count,
    money_text(i.total, decimals) AS total, month AS _key
FROM closings c, LATERAL (SELECT count(*), coalesce(sum(total), 0) AS total FROM invoices WHERE month = c.month) i
WHERE ($1::date IS NULL OR month < $1) AND ($3::date IS NULL OR month = $3)
ORDER BY c.month DESC LIMIT $2::integer;

-- name: totals_by_billing_code
-- An account with no code has a row of its own.
SELECT billing_code, string_agg(account_name, ' ' ORDER BY number) AS accounts, min(number) AS first_invoice,
    max(number) AS last_invoice, sum(total) AS _total
FROM invoices WHERE month = $1::date
GROUP BY billing_code, CASE WHEN billing_code IS NULL THEN number END ORDER BY min(number);

-- name: draft_lines replan
-- What is billable, less what invoices hold, for the accounts $1. $2 is the last day of the invoices' month, and
-- the rest are the parts of the bills. The columns are those of invoice_lines_of.
WITH billable AS (
    SELECT account, period_of('month', first_day) AS month, resource, price, min(first_day) AS first_day,
        max(last_day) AS last_day, sum(used) AS used, sum(quantity) AS quantity
    FROM unnest($3::integer[], $4::smallint[], $5::date[], $6::date[], $7::bigint[], $8::numeric[], $9::numeric[])
        b (account, resource, first_day, last_day, price, used, quantity)
    GROUP BY 1, 2, 3, 4
), invoiced AS (
    SELECT coalesce(a.merged_into, a.id) AS account, period_of('month', first_day) AS month, resource, price,
        min(first_day) AS first_day, max(last_day) AS last_day, sum(quantity) AS quantity
    FROM accounts a JOIN invoices i ON i.account = a.id JOIN invoice_lines l ON l.invoice = i.number
    WHERE coalesce(a.merged_into, a.id) = ANY($1::integer[]) GROUP BY 1, 2, 3, 4
), lines AS MATERIALIZED (
    SELECT account, resource, price, b.used, coalesce(b.quantity, 0) - coalesce(i.quantity, 0) AS quantity,
        least(b.first_day, i.first_day) AS first_day, greatest(b.last_day, i.last_day) AS last_day, month,
        coalesce(month <= (SELECT max(month) FROM closings), false) AS is_adjustment
    FROM billable b FULL JOIN invoiced i USING (account, month, resource, price)
    WHERE coalesce(b.quantity, 0) <> coalesce(i.quantity, 0)
), customers AS MATERIALIZED (
    -- A code or a language that was given with no day is for every invoice that is still to be issued.
    SELECT a.id, a.name, a.title, t.terms ->> 'billing_code' AS billing_code,
        coalesce(t.terms ->> 'invoice_language', 'en') AS language
    FROM accounts a, LATERAL (SELECT jsonb_object_agg(key, value ORDER BY starts, entry) AS terms
                              FROM terms, jsonb_each(changes)
                              WHERE account = a.id AND (starts <= $2::date OR NOT is_dated)) t
    WHERE a.id IN (SELECT account FROM lines)
)
SELECT NULL AS number, c.id AS account, c.name AS account_name, c.title, c.billing_code, c.language,
    period_of('month', $2) AS month, NULL AS total, NULL AS issued_on, (SELECT currency FROM ledger),
    (SELECT invoice_sender FROM ledger) AS sender,
    CASE WHEN is_adjustment THEN 'adjustment' ELSE 'usage' END AS kind, first_day, last_day, l.resource,
    r.name AS resource_name, r.unit, CASE WHEN NOT is_adjustment THEN used END AS used, quantity, price, NULL AS amount,
    CASE WHEN price < 0 THEN term_on(c.id, 'price_list', first_day) END AS list
FROM lines l JOIN customers c ON c.id = l.account JOIN resources r ON r.id = l.resource
ORDER BY c.billing_code COLLATE "C", c.name COLLATE "C", is_adjustment, l.month, r.name, first_day, quantity, price;

-- name: invoices_of_month replan
-- `is_long` says whether they have more than $2 lines in all.
SELECT number, EXISTS (SELECT FROM invoices JOIN invoice_lines ON invoice = number WHERE month = $1 OFFSET $2::integer) AS is_long
FROM invoices WHERE month = $1::date ORDER BY number;

-- name: invoice_lines_of
-- With $2, only the first line of each.
SELECT i.number, i.account, i.account_name, i.title, i.billing_code, i.language, i.month, i.total, c.issued_on, c.currency,
    c.sender, l.kind, l.first_day, l.last_day, l.resource_name, l.unit, l.used, l.quantity, l.price, l.amount
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (number, place)
CROSS JOIN LATERAL (SELECT * FROM invoices WHERE number = w.number OFFSET 0) i
CROSS JOIN LATERAL (SELECT * FROM closings WHERE month = i.month OFFSET 0) c
CROSS JOIN LATERAL (SELECT * FROM invoice_lines WHERE invoice = w.number AND place <= CASE WHEN $2::boolean THEN 1 ELSE 2147483647 END
                    OFFSET 0) l
ORDER BY w.place, l.place;

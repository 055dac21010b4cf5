-- As in checks.sql, each gives up to $1 differences as (subject, stored, expected, how many there are in all).
-- Later corrections change what is billable, so an invoice is compared with its own lines and with the journal.

-- name: audit_invoices replan
WITH listed AS (
    SELECT i.*, c.decimals, row_number() OVER (ORDER BY i.month, number) AS place,
        (SELECT sum(amount) FROM invoice_lines WHERE invoice = number) AS lines
    FROM invoices i LEFT JOIN closings c USING (month)
), priced AS (
    SELECT invoice, l.place, amount,
        sign(quantity) * div(2 * abs(quantity) * price * 10::numeric ^ decimals + 3600000000000000, 7200000000000000) AS due
    FROM invoice_lines l LEFT JOIN listed ON number = invoice
), wrong (number, subject, stored, expected) AS (
    SELECT number, '', 'number ' || number, 'number ' || place FROM listed WHERE number <> place
    UNION ALL SELECT number, '', 'no closing', 'a closing of ' || to_char(month, 'YYYY-MM') FROM listed WHERE decimals IS NULL
    UNION ALL SELECT number, ', total', money_text(total, decimals), coalesce(money_text(lines, decimals), 'no lines')
              FROM listed WHERE total IS DISTINCT FROM lines
    UNION ALL SELECT invoice, ', line ' || p.place, coalesce(money_text(amount, decimals), 'a line'),
                  coalesce(money_text(due, decimals), 'no line')
              FROM priced p LEFT JOIN listed ON number = invoice WHERE amount IS DISTINCT FROM due
)
SELECT 'invoice ' || number || subject, stored, expected, count(*) OVER () FROM wrong ORDER BY number, 1 LIMIT $1::integer;

-- name: audit_closings replan
WITH compared AS (
    SELECT coalesce(to_char(c.month, 'YYYY-MM'), e.detail ->> 'month') AS month,
        CASE WHEN c.entry IS NULL THEN 'not closed' ELSE
            (SELECT format('%s invoices for %s', count(*), money_text(coalesce(sum(total), 0), c.decimals))
             FROM invoices WHERE month = c.month)
            || CASE WHEN c.digest <> invoices_digest(c.month) THEN ', edited since' ELSE '' END END AS stored,
        coalesce((e.detail ->> 'invoices') || ' invoices for ' || (e.detail ->> 'total'), 'not closed') AS expected
    FROM closings c FULL JOIN (SELECT * FROM entries WHERE kind = 'closing') e ON e.id = c.entry
)
SELECT month, stored, expected, count(*) OVER () FROM compared WHERE stored <> expected ORDER BY month LIMIT $1::integer;

-- name: audit_prices replan
WITH compared AS (
    SELECT coalesce(p.entry, e.id) AS entry,
        coalesce(trim_scale(p.price * 0.000000001) || ' from ' || p.starts, 'no price') AS stored,
        coalesce((e.detail ->> 'price') || ' from ' || (e.detail ->> 'from'), 'no price')
            AS expected
    FROM prices p
    FULL JOIN (SELECT * FROM entries e WHERE kind = 'price' AND NOT EXISTS (SELECT FROM entries WHERE undoes = e.id)) e
        ON (e.id, e.resource) = (p.entry, p.resource)
)
SELECT 'entry ' || entry, stored, expected, count(*) OVER () FROM compared WHERE stored <> expected
ORDER BY entry LIMIT $1::integer;

-- name: closed_months
SELECT min(month) AS first, max(month) AS last, (SELECT coalesce(max(number), 0) FROM invoices) AS last_number FROM closings;

-- name: unsettled
-- For the month that ends at the instant $1. Only the jobs of customers count, and held ones that have no account.
WITH billed AS (
    SELECT c.account, extract(epoch FROM min(p.starts)::timestamp AT TIME ZONE (SELECT timezone FROM ledger)) AS since
    FROM (SELECT DISTINCT account FROM terms) t, billed_periods(t.account) p, counted_accounts(t.account) c GROUP BY 1
)
SELECT (SELECT count(*) FROM held_runs h LEFT JOIN billed b USING (account),
            LATERAL (SELECT start_at, end_at FROM runs r
                     WHERE (r.cluster, r.job, r.key_time) = (h.cluster, h.job, h.key_time) OFFSET 0) r
        WHERE (b.account IS NOT NULL OR h.account IS NULL) AND least(start_at, end_at) < $1::bigint
          AND greatest(start_at, end_at) >= coalesce(b.since, (SELECT min(since) FROM billed))) AS held_runs,
    (SELECT count(*) FROM open_runs JOIN billed USING (account) WHERE start_at BETWEEN 1 AND $1 - 1) AS open_runs;

-- name: unread_clusters
-- Those whose jobs or paid reservations have not been read up to the instant $1.
SELECT name FROM clusters c, ledger
WHERE source <> 'push' AND is_configured
  AND (NOT is_read_through(to_timestamp($1::bigint), complete_through, until, ledger.timezone)
       OR until IS NULL AND EXISTS (SELECT FROM reservation_periods
                                    WHERE cluster = c.id AND end_at IS NULL AND greatest(start_at, read_at) < $1))
ORDER BY name;

-- name: customers
-- An account whose terms were undone may still be owed a credit note.
SELECT id, version FROM accounts
WHERE merged_into IS NULL
  AND id IN (SELECT account FROM terms UNION SELECT account_after_merges(account) FROM (SELECT DISTINCT account FROM invoices) i)
ORDER BY id;

-- name: hold_customers
SELECT id, version FROM accounts WHERE id = ANY((SELECT $1::integer[])::integer[]) ORDER BY id FOR SHARE;

-- name: add_invoices
INSERT INTO invoices (month, number, account, account_name, title, billing_code, language, total)
SELECT $1::date, * FROM unnest($2::integer[], $3::integer[], $4::text[], $5::text[], $6::text[], $7::text[], $8::numeric[]);

-- name: add_invoice_lines
INSERT INTO invoice_lines (invoice, place, kind, first_day, last_day, resource, resource_name, unit, used, quantity, price, amount)
SELECT * FROM unnest($1::integer[], $2::integer[], $3::text[], $4::date[], $5::date[], $6::smallint[], $7::text[],
                     $8::text[], $9::numeric[], $10::numeric[], $11::bigint[], $12::numeric[]);

-- name: add_closing
INSERT INTO closings
SELECT $1::date, $2::bigint, $3::date, currency, $4::smallint, invoice_sender, invoices_digest($1) FROM ledger;

-- name: first_unclosed_day
SELECT first_unclosed_day();

-- name: find_opening
SELECT entry, through FROM openings WHERE (account, resource) = ($1::integer, $2::smallint);

-- name: set_opening
WITH new_pool AS (INSERT INTO pools VALUES ($1::integer, $2::smallint) ON CONFLICT DO NOTHING)
INSERT INTO openings (account, resource, through, amount, is_debt, entry)
VALUES ($1, $2, $3::date, $4::numeric, $5::boolean, $6::bigint)
ON CONFLICT (account, resource) DO UPDATE SET (through, amount, is_debt, entry) = ($3, $4, $5, $6);

-- name: drop_opening
-- After a merge, the earlier opening balance is that of only a part of the account.
WITH dropped AS (DELETE FROM openings WHERE entry = $1::bigint RETURNING *)
SELECT d.account, d.resource, d.through AS day, d.amount, earlier.id AS earlier_entry,
    earlier.detail AS earlier_detail,
    (SELECT max(id) FROM entries m WHERE m.account = d.account AND m.id > d.entry AND m.kind = 'merge') AS later_merge
FROM dropped d JOIN entries e ON e.id = d.entry LEFT JOIN entries earlier ON earlier.id = (e.detail->>'replaces')::bigint;

-- name: runs_passed_since replan
-- The runs that entries after $3 have passed to or from the pool: the other payer, its cut-over day, and their days.
SELECT a.name AS account, o.through, r.last_day,
    (to_timestamp(min(r.start_at)) AT TIME ZONE (SELECT timezone FROM ledger))::date AS first_day
FROM standing_corrections s JOIN run_history h USING (cluster, job, key_time, entry)
JOIN runs r USING (cluster, job, key_time) CROSS JOIN run_charges(r) c
JOIN accounts a ON a.id IN (h.account, r.account) AND a.id <> $1::integer
LEFT JOIN openings o ON (o.account, o.resource) = (a.id, $2::smallint)
WHERE s.entry > $3::bigint AND $1 IN (h.account, r.account) AND c.resource = $2 AND c.amount > 0
GROUP BY a.name, o.through, r.last_day;

-- name: charge_or_opening_account
SELECT account FROM manual_charges WHERE entry = $1::bigint UNION ALL SELECT account FROM openings WHERE entry = $1;

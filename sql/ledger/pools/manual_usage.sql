-- name: add_manual_charge
INSERT INTO manual_charges (entry, account, resource, user_id, day, amount)
VALUES (currval('entries_id_seq'), $1::integer, $2::smallint, $3::integer, $4::date, $5::numeric)
RETURNING entry, (SELECT through FROM openings WHERE (account, resource) = ($1, $2) AND through >= $4);

-- name: drop_manual_charge
DELETE FROM manual_charges WHERE entry = $1::bigint RETURNING account, resource, user_id, day, amount;

-- name: opening
SELECT entry FROM openings WHERE (account, resource) = ($1::integer, $2::smallint);

-- name: set_opening
WITH new_pool AS (INSERT INTO pools VALUES ($1::integer, $2::smallint) ON CONFLICT DO NOTHING)
INSERT INTO openings VALUES ($1, $2, $3::date, $4::numeric, $5::bigint)
ON CONFLICT (account, resource) DO UPDATE SET (through, amount, entry) = ($3, $4, $5);

-- name: drop_opening
-- The last column is a merge since, which made the earlier opening balance that of only a part of the account.
WITH dropped AS (DELETE FROM openings WHERE entry = $1::bigint RETURNING *)
SELECT d.account, d.resource, 0, d.through, d.amount, earlier.id, earlier.detail,
    (SELECT max(id) FROM entries m WHERE m.account = d.account AND m.id > d.entry AND m.kind = 'merge')
FROM dropped d JOIN entries e ON e.id = d.entry LEFT JOIN entries earlier ON earlier.id = (e.detail->>'replaces')::bigint;

-- name: manual_usage_account
SELECT account FROM manual_charges WHERE entry = $1::bigint UNION ALL SELECT account FROM openings WHERE entry = $1;

-- name: moves_across_openings replan
-- Of an entry's runs, those that ended after the earlier of their two payers' cut-over days, where these differ.
SELECT (SELECT name FROM accounts WHERE id = CASE WHEN a.through > coalesce(b.through, '-infinity') THEN h.account
                                                  ELSE r.account END),
    greatest(a.through, b.through), min(r.start_at)
FROM run_history h JOIN runs r USING (cluster, job, key_time) CROSS JOIN run_charges(r) c
LEFT JOIN openings a ON (a.account, a.resource) = (h.account, c.resource)
LEFT JOIN openings b ON (b.account, b.resource) = (r.account, c.resource)
WHERE h.entry = $1::bigint AND EXISTS (SELECT FROM openings) AND a.through IS DISTINCT FROM b.through
  AND h.resource_1 IS NOT NULL AND c.amount > 0 AND coalesce(r.refund_share, 0) < 3600000
  AND r.last_day > least(coalesce(a.through, '-infinity'), coalesce(b.through, '-infinity'))
GROUP BY 1, 2 ORDER BY 2 DESC;

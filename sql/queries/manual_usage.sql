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
WITH dropped AS (DELETE FROM openings WHERE entry = $1::bigint RETURNING *)
SELECT d.account, d.resource, 0, d.through, d.amount, earlier.id, earlier.detail
FROM dropped d JOIN entries e ON e.id = d.entry LEFT JOIN entries earlier ON earlier.id = (e.detail->>'replaces')::bigint;

-- name: manual_usage_account
SELECT account FROM manual_charges WHERE entry = $1::bigint UNION ALL SELECT account FROM openings WHERE entry = $1;

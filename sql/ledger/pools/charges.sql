-- name: add_charge
INSERT INTO manual_charges (entry, account, resource, user_id, day, last_day, amount, reference, sheet)
VALUES (currval('entries_id_seq'), $1::integer, $2::smallint, $3::integer, $4::date, $5::date, $6::numeric, $7::text,
        $8::bigint);

-- name: drop_charge
DELETE FROM manual_charges WHERE entry = $1::bigint;

-- name: last_entry
SELECT currval('entries_id_seq');

-- name: find_charge
SELECT * FROM manual_charges WHERE entry = $1::bigint OR reference = $2::text;

-- name: first_covered_charge replan
-- The first of these charges that begins on a day which an opening balance covers.
SELECT c.number, o.through
FROM unnest($1::integer[], $2::integer[], $3::smallint[], $4::date[]) c (number, account, resource, day)
JOIN openings o USING (account, resource) WHERE c.day <= o.through ORDER BY c.number LIMIT 1;

-- name: match_charges replan
-- A row is the stored charge of its reference, or else a sheet's charge with no reference that has its pool, user and
-- days. After a merge several can be alike, so they are paired by size.
WITH sent AS (
    SELECT * FROM unnest($1::integer[], $2::integer[], $3::smallint[], $4::integer[], $5::date[], $6::date[], $7::numeric[],
                         $8::text[]) s (place, account, resource, user_id, day, last_day, amount, reference)
), named AS (
    SELECT s.place, m.entry FROM sent s JOIN manual_charges m USING (reference)
), others AS (
    SELECT *, row_number() OVER (PARTITION BY account, resource, user_id, day, last_day ORDER BY reference DESC, amount) AS n
    FROM sent s WHERE NOT EXISTS (SELECT FROM manual_charges m WHERE m.reference = s.reference)
), stored AS (
    SELECT *, row_number() OVER (PARTITION BY account, resource, user_id, day, last_day ORDER BY amount) AS n
    FROM manual_charges WHERE sheet IS NOT NULL AND reference IS NULL AND (account, day) IN (SELECT account, day FROM sent)
)
SELECT place, m.* FROM (
    TABLE named UNION ALL SELECT place, entry FROM others JOIN stored USING (account, resource, user_id, day, last_day, n)
) matches JOIN manual_charges m USING (entry);

-- name: charges_of_sheet replan
-- Those that it made and that still stand, then those that it replaced, as the journal has them.
SELECT true AS stands, entry, account, resource, user_id, day, last_day, amount, reference, sheet, NULL AS reason
FROM manual_charges WHERE sheet = $1::bigint
UNION ALL
SELECT false, e.id, account_after_merges(e.account), e.resource, coalesce((e.detail ->> 'user_id')::integer, 0),
    (e.detail ->> 'on')::date, coalesce(e.detail ->> 'to', e.detail ->> 'on')::date,
    round((e.detail ->> 'amount')::numeric * 3600000), e.detail ->> 'reference', (e.detail ->> 'sheet')::bigint, e.reason
FROM entries u JOIN entries e ON e.id = u.undoes WHERE u.id > $1 AND u.detail -> 'part_of' = to_jsonb($1)
ORDER BY 1 DESC, 2;

-- name: later_sheet replan
-- The last standing sheet that has replaced a charge of this one.
SELECT max(s.id) FROM entries u JOIN entries s ON s.id = (u.detail ->> 'part_of')::bigint
WHERE u.id > $1::bigint AND u.kind = 'undo' AND u.detail -> 'sheet' = to_jsonb($1) AND s.kind = 'charge_import'
  AND NOT EXISTS (SELECT FROM entries WHERE undoes = s.id);

-- name: award
SELECT * FROM awards WHERE id = $1::bigint;

-- name: write_grants
-- Gives fewer rows than it got where a grant was stale. It has no join, so one plan suits one row and thousands.
WITH changes AS MATERIALIZED (
    SELECT c.*, coalesce(old_id, nextval('grants_id_seq')) AS id, nextval('entries_id_seq') AS entry
    FROM unnest($5::bigint[], $6::integer[], $7::smallint[], $8::numeric[], $9::date[], $10::date[], $11::boolean[],
                $12::numeric[], $13::smallint[], $14::smallint[], $15::smallint[], $16::boolean[], $17::text[],
                $18::integer[], $19::text[], $20::jsonb[], $21::bigint[], $22::boolean[]) WITH ORDINALITY
         c (old_id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow,
            is_revoked, reference, revision, kind, detail, undoes, has_equal_slices, place)
), written AS (
    INSERT INTO grants AS g OVERRIDING SYSTEM VALUE
    SELECT id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow,
        is_revoked, reference, revision, has_equal_slices FROM changes
    ON CONFLICT (id) DO UPDATE
    SET (account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow,
         is_revoked, reference, revision, has_equal_slices)
      = (excluded.account, excluded.resource, excluded.amount, excluded.starts, excluded.ends, excluded.carry_debt,
         excluded.rate, excluded.slice_months, excluded.slice_carry, excluded.slice_borrow, excluded.is_revoked,
         excluded.reference, excluded.revision, excluded.has_equal_slices)
    WHERE g.revision = excluded.revision - 1
    RETURNING id
), journalled AS (
    INSERT INTO entries (id, kind, token_id, user_id, account, resource, reason, detail, undoes) OVERRIDING SYSTEM VALUE
    SELECT entry, kind, $1::integer, $2::integer, account, resource, $3::text,
        jsonb_strip_nulls(detail || jsonb_build_object('grant', id, 'part_of', $4::bigint)), undoes FROM changes
), revised AS (
    INSERT INTO grant_revisions
    SELECT id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow,
        is_revoked, reference, revision, entry, $4::bigint, has_equal_slices FROM changes ON CONFLICT DO NOTHING
), new_pools AS (
    INSERT INTO pools SELECT DISTINCT account, resource FROM changes ON CONFLICT DO NOTHING
)
SELECT id, entry FROM changes ORDER BY place LIMIT (SELECT count(*) FROM written);

-- name: grant_history
SELECT v.*, a.name AS account_name, r.name AS resource_name, 0 AS transferred, 0 AS source,
    e.at, e.kind, coalesce(u.name, t.name) AS by, e.reason
FROM grant_revisions v JOIN accounts a ON a.id = v.account JOIN resources r ON r.id = v.resource
JOIN entries e ON e.id = v.entry LEFT JOIN users u ON u.id = e.user_id LEFT JOIN tokens t ON t.id = e.token_id
WHERE v.id = $1::bigint ORDER BY v.revision;

-- name: grant_undo_plan replan
-- Two rows for each grant: as it is now, then as the entry found it, which is revoked where the entry made it.
-- The account goes back only where the entry changed it, because a merge may have moved the grant since.
SELECT award.*, v.entry,
    (g.resource, g.amount, g.starts, g.ends, g.carry_debt, g.rate, g.slice_months, g.slice_carry, g.slice_borrow,
     g.is_revoked, g.reference, g.has_equal_slices) IS DISTINCT FROM
    (v.resource, v.amount, v.starts, v.ends, v.carry_debt, v.rate, v.slice_months, v.slice_carry, v.slice_borrow,
     v.is_revoked, v.reference, v.has_equal_slices)
    OR g.account <> account_after_merges(v.account)
    OR EXISTS (SELECT FROM transfers t WHERE t.source = g.id AND t.entry > v.entry) AS has_changed
FROM grant_revisions v,
    LATERAL (SELECT * FROM awards WHERE id = v.id OFFSET 0) g,
    LATERAL (SELECT * FROM grant_revisions WHERE (id, revision) = (v.id, greatest(v.revision - 1, 1)) OFFSET 0) p,
    LATERAL (SELECT id, name FROM accounts WHERE id = CASE WHEN p.account = v.account THEN g.account
             ELSE account_after_merges(p.account) END OFFSET 0) a,
    LATERAL (SELECT 1 AS side, g.* UNION ALL
             SELECT 2, p.id, a.id, p.resource, p.amount, p.starts, p.ends, p.carry_debt, p.rate, p.slice_months,
                 p.slice_carry, p.slice_borrow, p.is_revoked OR v.revision = 1, p.reference, g.revision, a.name,
                 (SELECT name FROM resources WHERE id = p.resource), g.transferred, g.source, p.has_equal_slices) award
WHERE (v.entry = $1::bigint OR v.part_of = $1::bigint)
  AND NOT EXISTS (SELECT FROM entries WHERE undoes = v.entry OFFSET 0)
ORDER BY v.entry, side;

-- name: import_candidates replan
-- The grants that a sheet's rows could match, and a few more.
SELECT *, is_revoked AND EXISTS (SELECT FROM grant_revisions v JOIN entries e ON e.id = v.entry
                                 WHERE (v.id, v.revision) = (g.id, g.revision) AND e.undoes IS NOT NULL) AS was_undone
FROM awards g
WHERE account = ANY($1::integer[]) AND resource = ANY($2::smallint[]) AND starts = ANY($3::date[])
   OR reference = ANY($4::text[]) OR id = ANY($5::bigint[])
ORDER BY is_revoked, id;

-- name: last_transfer_of_grant
SELECT entry, amount FROM transfers WHERE source = $1::bigint OR received = $1 ORDER BY entry DESC LIMIT 1;

-- name: crowded_pool
SELECT (SELECT name FROM accounts WHERE id = account) FROM grants
WHERE account = ANY((SELECT $1::integer[])::integer[]) AND resource = ANY((SELECT $2::smallint[])::smallint[])
  AND NOT is_revoked
GROUP BY account, resource HAVING sum(1 + coalesce((ends - starts) / nullif(31 * slice_months, 0), 0)) > $3::integer;

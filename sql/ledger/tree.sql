-- name: LIVE_GRANTS part
(SELECT * FROM grants WHERE account = s.id AND NOT is_revoked AND coalesce(ends, 'infinity') >= $3::date OFFSET 0)

-- name: check_move
-- Of $1 to the parent $2, from the day $3 or, as a first parent with no day given ($4), from the beginning.
WITH RECURSIVE move AS (
    SELECT parent, parent_from, parent_source, CASE WHEN $4::boolean AND parent IS NULL AND NOT EXISTS (SELECT FROM former_parents WHERE account = a.id)
                        THEN '-infinity' ELSE $3::date END AS day
    FROM accounts a WHERE id = $1::integer
), up (id, starts, ends, path) AS (
    SELECT $2::integer, day, date 'infinity', ARRAY[$2] FROM move WHERE $2 IS NOT NULL
    UNION ALL
    SELECT p.parent, greatest(u.starts, p.starts), least(u.ends, p.ends), u.path || p.parent
    FROM up u, LATERAL (SELECT * FROM account_parents WHERE account = u.id OFFSET 0) p
    WHERE p.starts <= u.ends AND u.starts <= p.ends AND p.parent <> ALL(u.path)
), down (id, level) AS (
    SELECT $1, 1 UNION ALL
    SELECT a.id, level + 1 FROM down d, LATERAL (SELECT id FROM accounts WHERE parent = d.id OFFSET 0) a
), left_top AS (
    SELECT id, name FROM accounts WHERE id = (SELECT branch_top(parent) FROM move)
      AND id NOT IN (SELECT id FROM up WHERE ends = 'infinity')
)
SELECT day::text, EXISTS (SELECT FROM up WHERE id = $1) AS is_cycle,
    (SELECT max(cardinality(path)) FROM up WHERE ends = 'infinity') + (SELECT max(level) FROM down) AS levels,
    (SELECT name FROM left_top) AS top,
    (SELECT name FROM accounts WHERE id = (SELECT s.id FROM left_top, down s, LATERAL LIVE_GRANTS g LIMIT 1)) AS holder,
    jsonb_build_object('parent', parent, 'from', parent_from, 'source', parent_source, 'top', branch_top(parent),
        'former', (SELECT coalesce(jsonb_agg(f), '[]') FROM former_parents f WHERE account = $1)) AS earlier_parents
FROM move;

-- name: forget_later_parents
WITH dropped AS (DELETE FROM former_parents WHERE account = $1::integer AND starts >= $2::date)
UPDATE former_parents SET ends = $2 - 1 WHERE account = $1 AND starts < $2 AND ends >= $2;

-- name: move_account
WITH kept AS (
    INSERT INTO former_parents SELECT id, parent, parent_from, $2::date - 1 FROM accounts
    WHERE id = $1::integer AND parent <> coalesce($3::integer, 0) AND parent_from < $2
)
UPDATE accounts SET parent = $3, parent_source = $4::smallint, revision = revision + $5::integer,
    parent_from = CASE WHEN parent IS NOT DISTINCT FROM $3 THEN least(parent_from, $2) ELSE $2 END
WHERE id = $1;

-- name: restore_parents
-- $2 is check_move's earlier_parents.
WITH former AS (INSERT INTO former_parents SELECT * FROM jsonb_populate_recordset(NULL::former_parents, $2::jsonb -> 'former'))
UPDATE accounts SET parent = ($2 ->> 'parent')::integer, parent_from = ($2 ->> 'from')::date,
    parent_source = ($2 ->> 'source')::smallint
WHERE id = $1::integer;

-- name: check_restored_parents
-- No parent is merged, or below the account on its days. The account is in the branch that it was in.
SELECT parent, CASE WHEN NOT EXISTS (
        SELECT FROM account_parents p WHERE account = a.id AND (account_after_merges(p.parent) <> p.parent OR EXISTS (
            SELECT FROM subtree_days(a.id) s WHERE s.account = p.parent AND s.starts <= p.ends AND p.starts <= s.ends)))
    THEN branch_top(parent) IS NOT DISTINCT FROM ($2::jsonb ->> 'top')::integer ELSE false END AS fits
FROM accounts a WHERE id = $1::integer;

-- name: budget_holder
-- An account at ($2) or below $1 that has a grant which is live on the day $3 or later.
SELECT name FROM accounts
WHERE id = (SELECT s.id FROM subtree($1::integer) s (id), LATERAL LIVE_GRANTS g WHERE $2::boolean OR s.id <> $1 LIMIT 1);

-- name: set_includes_children
-- Says whether that ends a branch.
UPDATE accounts SET includes_children = $2::boolean WHERE id = $1::integer AND includes_children <> $2
RETURNING NOT $2 AND branch_top(parent) IS NULL;

-- name: accounts_to_relink replan
-- All that have ever been at or below these, unless the ledger has no branch.
WITH RECURSIVE down (id) AS (
    SELECT unnest($1::integer[]) WHERE EXISTS (SELECT FROM branch_links) OR EXISTS (SELECT FROM accounts WHERE includes_children)
    UNION SELECT p.account FROM down d, LATERAL (SELECT account FROM account_parents WHERE parent = d.id OFFSET 0) p
)
SELECT id FROM down;

-- name: drop_links replan
DELETE FROM branch_links WHERE below = ANY($1::integer[]);

-- name: add_links replan
-- Goes up from each account. One with includes_children links it to itself and to all since the last such account.
WITH RECURSIVE up (below, id, starts, ends, path, linked, is_top) AS (
    SELECT id, id, date '-infinity', date 'infinity', '{}'::integer[], 0, false FROM unnest($1::integer[]) id
    UNION ALL
    SELECT u.below, p.parent, greatest(u.starts, p.starts), least(u.ends, p.ends), u.path || p.parent,
        CASE WHEN u.is_top THEN cardinality(u.path) ELSE u.linked END,
        (SELECT includes_children FROM accounts WHERE id = p.parent)
    FROM up u, LATERAL (SELECT * FROM account_parents WHERE account = u.id OFFSET 0) p
    WHERE p.starts <= u.ends AND u.starts <= p.ends AND p.parent <> ALL(u.path || u.below)
)
INSERT INTO branch_links
SELECT below, path[depth], depth, starts, ends FROM up, generate_series(linked + 1, cardinality(path)) depth WHERE is_top;

-- name: count_in_branches replan
-- Adds all usage of the accounts $1 to the pools that count it, or with a $2 of -1 takes it out.
WITH own AS (
    SELECT d.account, d.resource, d.day, d.charged - d.refunded AS used,
        CASE WHEN d.day <= o.through THEN d.charged - d.refunded ELSE 0 END AS replaced, 0 AS opening
    FROM pool_days d LEFT JOIN openings o USING (account, resource) WHERE d.account = ANY($1::integer[])
    UNION ALL SELECT account, resource, through, 0, 0, amount FROM openings WHERE account = ANY($1)
), by_parent AS (
    SELECT l.above AS account, resource, day, sum(used) AS used, sum(replaced) AS replaced, sum(opening) AS opening
    FROM own JOIN branch_links l ON l.below = own.account AND l.depth = 1 AND own.day BETWEEN l.starts AND l.ends
    WHERE l.below = ANY($1) GROUP BY 1, 2, 3
)
INSERT INTO branch_days AS t (account, resource, day, used, replaced, opening)
SELECT a.id, resource, day, $2::integer * sum(used), $2 * sum(replaced), $2 * sum(opening)
FROM by_parent p, LATERAL (SELECT p.account UNION ALL SELECT above FROM branch_links
                           WHERE below = p.account AND p.day BETWEEN starts AND ends) a (id)
GROUP BY 1, 2, 3
ON CONFLICT (account, resource, day) DO UPDATE
SET used = t.used + excluded.used, replaced = t.replaced + excluded.replaced, opening = t.opening + excluded.opening;

-- name: drop_empty_branch_days replan
DELETE FROM branch_days WHERE account IN (SELECT above FROM branch_links WHERE below = ANY($1::integer[]))
  AND (used, replaced, opening) = (0, 0, 0);

-- name: add_branch_pools replan
-- An account has a pool for what is used below it, and for what is granted or priced above it.
INSERT INTO pools
SELECT l.above, p.resource FROM branch_links l JOIN pools p ON p.account = l.below WHERE l.below = ANY($1::integer[])
UNION
SELECT l.below, g.resource FROM branch_links l JOIN grants g ON g.account = l.above AND NOT g.is_revoked
WHERE l.below = ANY($1) AND l.ends = 'infinity'
UNION
SELECT l.below, p.resource FROM branch_links l JOIN priced_pools p ON p.account = l.above
WHERE l.below = ANY($1) AND l.ends = 'infinity'
ON CONFLICT DO NOTHING;

-- name: real_grants
SELECT DISTINCT g.id FROM (SELECT subtree($1::integer) UNION SELECT subtree($2::integer)) s (id), LATERAL LIVE_GRANTS g
WHERE NOT EXISTS (SELECT FROM branch_links WHERE below = s.id AND ends = 'infinity');

-- name: new_budgets replan
SELECT min((SELECT name FROM accounts WHERE id = (SELECT branch_top(a.id)))) AS top,
    short_list(array_agg(name ORDER BY name)) AS accounts
FROM accounts a
WHERE id IN (SELECT account FROM grants WHERE id = ANY($1::bigint[]) AND NOT is_revoked)
  AND id IN (SELECT below FROM branch_links WHERE ends = 'infinity')
HAVING count(*) > 0;

-- name: note_former_budgets
INSERT INTO former_budgets
SELECT g.id FROM subtree($1::integer) s (id), LATERAL (SELECT id FROM grants WHERE account = s.id OFFSET 0) g
WHERE $2::boolean OR s.id <> $1 ON CONFLICT DO NOTHING;

-- name: frees_budget
SELECT name FROM accounts WHERE id = $1::integer AND branch_top(parent) <>
    coalesce((SELECT branch_top(parent) FROM accounts WHERE id = $2::integer), 0);

-- name: follow_grants
-- The grants of the pools $2 and $3 have changed, and the pools below them depend on that. Gives a former budget among $1.
WITH below AS MATERIALIZED (
    SELECT l.below AS id, l.ends, w.resource FROM unnest((SELECT $2::integer[]), (SELECT $3::smallint[])) w (account, resource),
        LATERAL (SELECT below, ends FROM branch_links WHERE above = w.account OFFSET 0) l
), outdated AS (
    UPDATE accounts SET version = next_version(version) WHERE id = ANY(ARRAY(SELECT DISTINCT id FROM below))
), new_pools AS (
    INSERT INTO pools SELECT DISTINCT id, resource FROM below WHERE ends = 'infinity' ON CONFLICT DO NOTHING
)
SELECT grant_id FROM former_budgets WHERE grant_id IN (SELECT unnest((SELECT $1::bigint[]))) LIMIT 1;

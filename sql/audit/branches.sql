-- Checks of the tree, in the form that checks.sql describes.

-- name: audit_parents replan
SELECT 'account ' || (SELECT name FROM accounts WHERE id = account), 'two parents from ' || starts::text,
    'one parent on each day', count(*) OVER ()
FROM (SELECT *, lag(ends) OVER (PARTITION BY account ORDER BY starts) AS earlier_ends FROM account_parents) p
WHERE starts <= earlier_ends LIMIT $1::integer;

-- name: audit_branch_links replan
-- Compares who counts an account on each day on which that may change.
WITH RECURSIVE lineage (below, above, depth, starts, ends, path) AS (
    SELECT account, parent, 1, starts, ends, ARRAY[account, parent] FROM account_parents
    UNION ALL
    SELECT l.below, p.parent, depth + 1, greatest(l.starts, p.starts), least(l.ends, p.ends), path || p.parent
    FROM lineage l JOIN account_parents p ON p.account = l.above
    WHERE p.starts <= l.ends AND l.starts <= p.ends AND p.parent <> ALL(path)
), changes AS (
    SELECT DISTINCT below, day
    FROM (SELECT below, starts, ends FROM lineage UNION ALL SELECT below, starts, ends FROM branch_links) l,
        unnest(ARRAY[starts, ends + 1]) day
), expected AS (
    SELECT below, day, string_agg(name, ', ' ORDER BY depth) AS names FROM (
        SELECT below, day, depth, a.name,
            bool_or(a.includes_children) OVER (PARTITION BY below, day ORDER BY depth DESC) AS counts_it
        FROM changes JOIN lineage USING (below) JOIN accounts a ON a.id = above WHERE day BETWEEN starts AND ends) l
    WHERE counts_it GROUP BY 1, 2
), stored AS (
    SELECT below, day, string_agg(a.name, ', ' ORDER BY depth) AS names
    FROM changes JOIN branch_links USING (below) JOIN accounts a ON a.id = above WHERE day BETWEEN starts AND ends GROUP BY 1, 2
)
SELECT concat('account ', (SELECT name FROM accounts WHERE id = below),
              CASE WHEN day = 'infinity' THEN ' today' WHEN isfinite(day) THEN ' from ' || day END),
    'counted by ' || coalesce(s.names, 'no other'), 'counted by ' || coalesce(e.names, 'no other'), count(*) OVER ()
FROM stored s FULL JOIN expected e USING (below, day) WHERE s.names IS DISTINCT FROM e.names
ORDER BY below, day LIMIT $1::integer;

-- name: BRANCH_TEXT part
'%s used below, %s of it replaced by %s of opening balances'

-- name: audit_branch_days replan
WITH own AS (
    SELECT account, resource, day, used, CASE WHEN day <= o.through THEN used ELSE 0 END AS replaced, 0 AS opening
    FROM (SELECT account, resource, day, sum(charged - refunded) AS used FROM recounted
          WHERE resource <> 0 AND EXISTS (SELECT FROM branch_links) GROUP BY 1, 2, 3) d
    LEFT JOIN openings o USING (account, resource)
    UNION ALL SELECT account, resource, through, 0, 0, amount FROM openings
), expected AS (
    SELECT above AS account, resource, day, sum(used) AS used, sum(replaced) AS replaced, sum(opening) AS opening
    FROM own JOIN branch_links ON below = account AND day BETWEEN starts AND ends GROUP BY 1, 2, 3
), compared AS (
    SELECT account, resource, day, ARRAY[coalesce(s.used, 0), coalesce(s.replaced, 0), coalesce(s.opening, 0)] AS s,
        ARRAY[coalesce(e.used, 0), coalesce(e.replaced, 0), coalesce(e.opening, 0)] AS e
    FROM branch_days s FULL JOIN expected e USING (account, resource, day)
)
SELECT concat(pg_temp.pool_text(account, resource), ' on ', day),
    format(BRANCH_TEXT, pg_temp.units(s[1]), pg_temp.units(s[2]), pg_temp.units(s[3])),
    format(BRANCH_TEXT, pg_temp.units(e[1]), pg_temp.units(e[2]), pg_temp.units(e[3])), count(*) OVER ()
FROM compared WHERE s <> e ORDER BY account, day LIMIT $1::integer;

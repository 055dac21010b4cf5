-- The facts of some accounts' pools. $1 holds the accounts' ids, and `place` counts them from 1.
-- OFFSET 0 keeps each look-up on its index, whatever size the tables had when it was planned. A sub-select
-- around an array hides its length, or PostgreSQL would plan the statement again for each call.

-- name: account_pools
-- An account with no pool gives one row, with a null resource.
SELECT w.place, a.version, a.name, a.held_runs, a.merged_into IS NOT NULL AS is_merged, a.state, a.has_caps,
    (SELECT timezone FROM ledger), p.resource, r.name AS resource_name, r.unit, o.through, o.amount, o.is_debt,
    a.above, a.counts_others,
    greatest((SELECT max(day) FROM pool_days d WHERE (d.account, d.resource) = (w.id, p.resource) AND day <= (SELECT $2::date)),
             (SELECT max(day) FROM branch_days d WHERE (d.account, d.resource) = (w.id, p.resource) AND day <= (SELECT $2)
                                                   AND used <> 0 AND a.counts_others)) AS last_used
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT version, name, merged_into, state,
                        (SELECT count(*) FROM held_runs h WHERE h.account = w.id) AS held_runs,
                        (SELECT above FROM branch_links
                         WHERE (below, depth) = (w.id, 1) AND (SELECT $2::date) BETWEEN starts AND ends),
                        coalesce((SELECT min(above) FROM branch_links WHERE above >= w.id) = w.id, false) AS counts_others,
                        EXISTS (SELECT FROM member_caps c WHERE c.account = w.id OFFSET 0) AS has_caps
                    FROM accounts WHERE id = w.id OFFSET 0) a
LEFT JOIN LATERAL (SELECT resource FROM pools WHERE account = w.id OFFSET 0) p ON true
LEFT JOIN LATERAL (SELECT name, unit FROM resources WHERE id = p.resource OFFSET 0) r ON true
LEFT JOIN LATERAL (SELECT * FROM openings WHERE (account, resource) = (w.id, p.resource) OFFSET 0) o ON true
ORDER BY r.name;

-- name: account_grants
-- A grant has one row for each transfer out of it, if there are any.
SELECT w.place, g.*, t.day AS cut_day, t.amount AS cut_amount
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT * FROM grants WHERE account = w.id AND NOT is_revoked OFFSET 0) g
LEFT JOIN LATERAL (SELECT * FROM transfers WHERE source = g.id OFFSET 0) t ON true
ORDER BY w.place, g.id, t.entry;

-- name: account_billed_days
-- For every resource, split where its price changes. The limit is that of the day $2.
SELECT w.place, r.id AS resource, b.day AS starts,
    coalesce(lead(b.day) OVER (PARTITION BY w.place, r.id, p.starts ORDER BY b.day) - 1, p.ends) AS ends,
    price_on(p.list, r.id, b.day) AS price, w.monthly_limit
FROM (SELECT *, term_on(id, 'monthly_limit', (SELECT $2::date)) AS monthly_limit
      FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
      WHERE EXISTS (SELECT FROM terms WHERE account = w.id OFFSET 0) OFFSET 0) w
CROSS JOIN LATERAL (SELECT * FROM billed_periods(w.id) OFFSET 0) p
CROSS JOIN resources r
CROSS JOIN LATERAL (SELECT p.starts UNION
                    SELECT starts FROM prices WHERE (list, resource) = (p.list, r.id) AND starts > p.starts
                                                AND starts <= coalesce(p.ends, 'infinity')) b (day)
ORDER BY w.place, r.id, b.day;

-- name: account_funded_days
-- The days on which a pool above has a live grant, or is billed.
SELECT w.place, f.resource, greatest(l.starts, f.starts) AS starts, nullif(least(l.ends, f.ends), 'infinity') AS ends
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT * FROM branch_links WHERE below = w.id OFFSET 0) l
CROSS JOIN LATERAL (
    SELECT resource, starts, ends FROM grants WHERE account = l.above AND NOT is_revoked
    UNION ALL SELECT r.id, p.starts, p.ends FROM billed_periods(l.above) p, resources r
              WHERE EXISTS (SELECT FROM terms WHERE account = l.above)
    OFFSET 0) f
WHERE greatest(l.starts, f.starts) <= least(l.ends, f.ends) ORDER BY 3;

-- name: BELOW part
unnest($1::integer[], $2::integer[]) w (id, place) JOIN branch_links l ON l.above = w.id AND l.above = ANY($1) AND l.ends = 'infinity'

-- name: held_runs_below replan
-- Planned with the values, as the next is: a branch may hold a few accounts or all of them.
SELECT w.place, count(*) FROM BELOW JOIN held_runs h ON h.account = l.below GROUP BY 1;

-- name: open_jobs_below replan
-- A user's waiting jobs come as one.
SELECT w.place, c.resource, j.start_at, CASE WHEN j.start_at <> 0 THEN j.seconds END AS seconds, sum(c.amount) AS amount, j.user_id
FROM BELOW JOIN open_runs j ON j.account = l.below CROSS JOIN unnest(j.resources, j.amounts) c (resource, amount)
GROUP BY 1, 2, 3, 4, j.user_id;

-- name: account_open_jobs
SELECT w.place, c.resource, j.start_at, j.seconds, c.amount, j.user_id
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT * FROM open_runs WHERE account = w.id OFFSET 0) j
CROSS JOIN unnest(j.resources, j.amounts) c (resource, amount)
ORDER BY j.user_id;

-- name: usage_in_ranges
-- The caller numbers the pools, and lists each one's ranges in order.
-- The usage of the accounts below is kept by day only. A month with an opening balance in it stays so.
SELECT w.pool, t.*
FROM unnest((SELECT $1::integer[]), (SELECT $2::integer[]), (SELECT $3::smallint[]), (SELECT $4::date[]),
            (SELECT $5::date[]), (SELECT $6::boolean[]), (SELECT $7::boolean[]))
     WITH ORDINALITY w (pool, account, resource, first, last, by_day, counts_others, place)
CROSS JOIN LATERAL (
    SELECT day, charged - refunded AS amount, NULL::numeric AS below, NULL::numeric AS replaced, NULL::numeric AS opening
    FROM pool_days
    WHERE w.by_day AND (account, resource) = (w.account, w.resource) AND day BETWEEN w.first AND w.last
    UNION ALL
    SELECT day, charged - refunded, NULL, NULL, NULL FROM pool_months
    WHERE NOT w.by_day AND (account, resource) = (w.account, w.resource) AND day BETWEEN w.first AND w.last
    UNION ALL
    SELECT CASE WHEN w.by_day OR has_opening THEN day ELSE period_of('month', day) END,
        sum(used), sum(used), sum(replaced), sum(opening)
    FROM (SELECT *, bool_or(opening <> 0) OVER (PARTITION BY period_of('month', day)) AS has_opening FROM branch_days
          WHERE (account, resource) = (w.account, w.resource) AND day BETWEEN w.first AND w.last
            AND (used, replaced, opening) <> (0, 0, 0)) d
    WHERE w.counts_others GROUP BY 1
    OFFSET 0) t
ORDER BY w.place, t.day;

-- name: accounts_before
SELECT id, version FROM accounts WHERE id < $1::integer AND merged_into IS NULL ORDER BY id DESC LIMIT 1000;

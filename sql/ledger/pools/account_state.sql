-- The facts of some accounts' pools. $1 holds the accounts' ids, and `place` counts them from 1.
-- OFFSET 0 keeps each look-up on its index, whatever size the tables had when it was planned. A sub-select
-- around an array hides its length, or PostgreSQL would plan the statement again for each call.

-- name: account_pools
-- An account with no pool gives one row, with a null resource.
SELECT w.place, a.version, a.name, a.held_runs, a.merged_into IS NOT NULL AS is_merged, a.state, a.has_caps,
    (SELECT timezone FROM ledger), p.resource, r.name AS resource_name, r.unit, o.through, o.amount, o.is_debt,
    (SELECT max(day) FROM pool_days d WHERE (d.account, d.resource) = (w.id, p.resource) AND day <= (SELECT $2::date))
        AS last_used
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT version, name, merged_into, state,
                        (SELECT count(*) FROM held_runs h WHERE h.account = w.id) AS held_runs,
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

-- name: account_open_jobs
SELECT w.place, c.resource, j.start_at, j.seconds, c.amount, j.user_id
FROM unnest((SELECT $1::integer[])) WITH ORDINALITY w (id, place)
CROSS JOIN LATERAL (SELECT * FROM open_runs WHERE account = w.id OFFSET 0) j
CROSS JOIN unnest(j.resources, j.amounts) c (resource, amount)
ORDER BY j.user_id;

-- name: usage_in_ranges
-- The caller numbers the pools, and lists each one's ranges in order.
SELECT w.pool, t.day, t.charged - t.refunded AS amount
FROM unnest((SELECT $1::integer[]), (SELECT $2::integer[]), (SELECT $3::smallint[]), (SELECT $4::date[]),
            (SELECT $5::date[]), (SELECT $6::boolean[])) WITH ORDINALITY w (pool, account, resource, first, last, by_day, place)
CROSS JOIN LATERAL (
    SELECT day, charged, refunded FROM pool_days
    WHERE w.by_day AND (account, resource) = (w.account, w.resource) AND day BETWEEN w.first AND w.last
    UNION ALL
    SELECT day, charged, refunded FROM pool_months
    WHERE NOT w.by_day AND (account, resource) = (w.account, w.resource) AND day BETWEEN w.first AND w.last
    OFFSET 0) t
ORDER BY w.place, t.day;

-- name: accounts_before
SELECT id, version FROM accounts WHERE id < $1::integer AND merged_into IS NULL ORDER BY id DESC LIMIT 1000;

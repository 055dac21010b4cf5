-- name: cap_usage replan
-- The caps that hold for the user $2, or with 0 for all. There a default cap is given as a row of its own, and again
-- for each member and each user with a job. $4 and $5 are the first days of the pools' periods, and $6 is
-- the first day of the recent rate.
WITH caps AS (
    SELECT c.*, CASE WHEN is_monthly THEN period_of('month', $3::date) ELSE coalesce(p.starts, '-infinity') END AS starts
    FROM member_caps c LEFT JOIN unnest($4::smallint[], $5::date[]) p (resource, starts) USING (resource)
    WHERE account = $1::integer AND ($2::integer = 0 OR user_id IN (0, $2))
), counted AS (
    SELECT * FROM counted_accounts($1)
), used AS (
    SELECT d.user_id, d.resource, s.starts, sum(d.charged - d.refunded) FILTER (WHERE day >= s.starts) AS amount,
        sum(d.charged - d.refunded) FILTER (WHERE day >= $6::date) AS recent, min(day) AS first_day
    FROM (SELECT DISTINCT resource, starts FROM caps) s, counted b, LATERAL (
        SELECT * FROM usage_days WHERE (account, resource) = (b.account, s.resource) AND user_id <> 0 AND $2 IN (0, user_id)
          AND day BETWEEN greatest(least(s.starts, $6), b.starts) AND least($3, b.ends) OFFSET 0) d
    GROUP BY 1, 2, 3
), people AS (
    SELECT $2 AS user_id UNION SELECT user_id FROM used WHERE amount IS NOT NULL
    UNION SELECT user_id FROM members JOIN counted USING (account) WHERE $2 = 0 AND ends >= $3
    UNION SELECT user_id FROM open_runs JOIN counted USING (account) WHERE $2 = 0 AND ends >= $3
), holding AS (
    SELECT DISTINCT ON (user_id, resource) * FROM (
        SELECT user_id, resource, amount, is_monthly, starts, user_id = 0 AS is_default FROM caps WHERE $2 IN (0, user_id)
        UNION ALL SELECT p.user_id, resource, amount, is_monthly, starts, true FROM caps c, people p WHERE c.user_id = 0
    ) every ORDER BY user_id, resource, is_default
)
SELECT h.user_id, coalesce(u.name, '*') AS user_name, r.name AS resource, h.amount, h.is_monthly, h.is_default,
    coalesce(used.amount, 0) AS used, coalesce(used.recent, 0) AS recent, coalesce(used.first_day, $3) AS first_day
FROM holding h LEFT JOIN used USING (user_id, resource, starts)
LEFT JOIN users u ON u.id = h.user_id JOIN resources r ON r.id = h.resource
WHERE u.erased_at IS NULL ORDER BY u.name NULLS FIRST, r.name;

-- name: write_caps replan
-- A null amount removes the cap. Gives each row again, with what the cap was.
WITH changes AS MATERIALIZED (
    SELECT w.*, c.amount AS was, c.is_monthly AS was_monthly
    FROM unnest($1::integer[], $2::integer[], $3::smallint[], $4::numeric[], $5::boolean[])
         w (account, user_id, resource, amount, is_monthly)
    LEFT JOIN member_caps c USING (account, user_id, resource)
), removed AS (
    DELETE FROM member_caps WHERE (account, user_id, resource) IN (SELECT account, user_id, resource FROM changes WHERE amount IS NULL)
), forgotten AS (
    DELETE FROM cap_alerts a USING changes c
    WHERE (a.account, a.resource) = (c.account, c.resource) AND c.user_id IN (0, a.user_id) AND c.amount IS NULL
), written AS (
    INSERT INTO member_caps SELECT account, user_id, resource, amount, is_monthly FROM changes WHERE amount IS NOT NULL
    ON CONFLICT (account, user_id, resource) DO UPDATE SET amount = excluded.amount, is_monthly = excluded.is_monthly,
        revision = excluded.revision
)
SELECT a.name AS account, coalesce(u.name, '*') AS user, r.name AS resource, c.amount AS cap,
    CASE WHEN c.is_monthly THEN 'month' ELSE 'period' END AS per, c.was, c.was_monthly AS _was_monthly,
    c.account AS _account, c.user_id AS _user,
    c.amount IS DISTINCT FROM c.was OR (c.is_monthly <> c.was_monthly) IS TRUE AS _is_change
FROM changes c JOIN accounts a ON a.id = c.account LEFT JOIN users u ON u.id = c.user_id JOIN resources r ON r.id = c.resource
ORDER BY 1, 2, 3;

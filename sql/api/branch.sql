-- name: branch_parts replan
-- The usage of the account $1 from $5 through $6, by where it came from. A child's usage includes all below it.
-- $7 has the patterns of the caller's token. Children that it does not cover, or that have left, make one row.
WITH links AS MATERIALIZED (
    SELECT l.below, l.starts, l.ends, a.parent IS NOT DISTINCT FROM $1::integer AND token_covers($7::text[], a.name) AS is_shown
    FROM branch_links l JOIN accounts a ON a.id = l.below WHERE l.above = $1 AND l.depth = 1
), parts AS (
    SELECT * FROM (
        SELECT 'child' AS kind, id, ARRAY['1', name] AS key FROM accounts
        WHERE id IN (SELECT below FROM links WHERE is_shown AND ends = 'infinity')
        UNION ALL SELECT 'own', $1, ARRAY['2']
        UNION ALL SELECT 'others', 0, ARRAY['3'] WHERE EXISTS (SELECT FROM links WHERE NOT is_shown)
    ) every WHERE $2::text[] IS NULL OR key > $2 ORDER BY key LIMIT $3::integer
), sources (part, account, starts, ends) AS (
    SELECT $1, $1, $5::date, $6::date
    UNION ALL SELECT CASE WHEN is_shown THEN below ELSE 0 END, below, greatest(starts, $5), least(ends, $6) FROM links
), months AS (
    SELECT part, to_char(period_of('month', day), 'YYYY-MM') AS month, sum(used) AS used
    FROM sources s, resources r, LATERAL (
        SELECT day, charged - refunded AS used FROM pool_days
        WHERE (account, resource) = (s.account, r.id) AND day BETWEEN s.starts AND s.ends
        UNION ALL
        SELECT day, used FROM branch_days
        WHERE s.account <> $1 AND (account, resource) = (s.account, r.id) AND day BETWEEN s.starts AND s.ends OFFSET 0) d
    WHERE r.name = $4::text AND part IN (SELECT id FROM parts) GROUP BY 1, 2 HAVING sum(used) <> 0
), sums AS (
    SELECT part AS id, sum(used) AS used, jsonb_object_agg(month, trim_scale(round(used / 3600000, 6))::text) AS months
    FROM months GROUP BY 1
)
SELECT kind, a.name AS account, a.title, a.state, coalesce(used, 0) AS usage, coalesce(months, '{}') AS months,
    CASE WHEN kind = 'child' THEN id END AS _child, a.version AS _version, key AS _key
FROM parts LEFT JOIN sums USING (id) LEFT JOIN accounts a USING (id) ORDER BY key;

-- name: statement_transfers
-- The other account of each transfer. A grant's transfers out are in the order of its cuts.
SELECT g.id, t.is_out, (SELECT account_name FROM awards WHERE id = t.other),
    (SELECT reason FROM entries WHERE id = t.entry AND $3::boolean)
FROM grants g, LATERAL (SELECT entry, true AS is_out, received AS other FROM transfers WHERE source = g.id UNION ALL
                        SELECT entry, false, source FROM transfers WHERE received = g.id) t
WHERE (g.account, g.resource) = ($1::integer, $2::smallint) ORDER BY t.entry;

-- name: statement_reasons
-- Why each grant was given, by its id, and why the opening balance was.
SELECT coalesce(jsonb_object_agg(key, (SELECT reason FROM entries WHERE id = entry)), '{}') FROM (
    SELECT g.id::text AS key, (SELECT coalesce(part_of, entry) FROM grant_revisions r WHERE (r.id, r.revision) = (g.id, 1)) AS entry
    FROM grants g WHERE (account, resource) = ($1::integer, $2::smallint)
    UNION ALL SELECT 'opening', entry FROM openings WHERE (account, resource) = ($1, $2)) told
WHERE $3::boolean;

-- name: statement_usage replan
-- Planned with the values, or the busiest account's days would be sorted instead of hashed.
-- A charge of several days is one line, on its first day within the statement.
WITH used AS (
    SELECT CASE WHEN cluster = 0 THEN day END AS day, user_id, sum(runs) AS runs, sum(charged) AS charged,
        sum(refunded) AS refunded
    FROM usage_days WHERE (account, resource) = ($1::integer, $2::smallint) AND day BETWEEN $3::date AND $4::date
    GROUP BY 1, 2
    UNION ALL
    SELECT moved.day, user_id, 0, moved.amount, 0
    FROM manual_charge_days m, LATERAL (VALUES (m.day, -m.amount), (greatest(first_day, $3), m.amount)) moved (day, amount)
    WHERE (account, resource) = ($1, $2) AND m.day BETWEEN $3 AND $4
), below AS (
    -- Each child with all below it, from the day $8 on.
    SELECT CASE WHEN $9::boolean THEN l.below END AS account, -sum(t.amount) AS amount
    FROM branch_links l LEFT JOIN openings o ON (o.account, o.resource) = (l.below, $2), LATERAL (
        SELECT day, charged - refunded AS amount FROM pool_days
        WHERE (account, resource) = (l.below, $2) AND day > coalesce(o.through, '-infinity')
        UNION ALL SELECT o.through, o.amount
        UNION ALL SELECT day, used - replaced + opening FROM branch_days WHERE (account, resource) = (l.below, $2)) t
    WHERE (l.above, l.depth) = ($1, 1) AND t.day BETWEEN greatest($8::date, l.starts) AND least($4, l.ends) GROUP BY 1
), lines AS (
    SELECT CASE WHEN day IS NULL THEN 1 ELSE 2 END AS place, CASE WHEN day IS NULL THEN 'usage' ELSE 'charge' END AS kind,
        day, CASE WHEN $5::boolean OR user_id = $6::integer THEN nullif(user_id, 0) END AS user_id,
        nullif(sum(runs), 0)::bigint AS runs, -sum(charged) AS amount, NULL::integer AS account FROM used GROUP BY 1, 2, 3, 4
    UNION ALL
    SELECT 3, 'refund', NULL, NULL, NULL, sum(refunded), NULL FROM used
    UNION ALL SELECT 4, 'sub_account', NULL, NULL, NULL, amount, account FROM below
), reasons AS (
    SELECT greatest(m.day, $3) AS day, m.user_id, string_agg(DISTINCT e.reason, '; ') AS reason
    FROM manual_charges m JOIN entries e ON e.id = m.entry
    WHERE $7::boolean AND (m.account, m.resource) = ($1, $2) AND m.day <= $4 AND m.last_day >= $3 GROUP BY 1, 2
)
SELECT kind, amount AS _amount, l.day, (SELECT name FROM users WHERE id = l.user_id) AS "user", runs, r.reason,
    (SELECT name FROM accounts WHERE id = l.account) AS account
FROM lines l LEFT JOIN reasons r ON (r.day, r.user_id) = (l.day, coalesce(l.user_id, 0))
WHERE amount <> 0 ORDER BY place, l.day, amount, "user", account;

-- name: statement_doubts
WITH counted AS (SELECT account FROM counted_accounts($1::integer) WHERE ends = 'infinity')
SELECT (SELECT count(*) FROM open_runs JOIN counted USING (account) WHERE $2::smallint = ANY(resources)
          AND start_at BETWEEN 1 AND $4::bigint - 1 AND $3::bigint <= extract(epoch FROM now())) AS open_runs,
    (SELECT count(*) FROM held_runs h JOIN runs r USING (cluster, job, key_time)
     WHERE h.account IN (TABLE counted) AND least(r.start_at, r.end_at) < $4 AND greatest(r.start_at, r.end_at) >= $3) AS held_runs,
    to_jsonb(ARRAY(
        SELECT name FROM clusters, ledger
        WHERE $2 = ANY(resources) AND source <> 'push'
          AND NOT is_read_through(to_timestamp($4), complete_through, until, ledger.timezone)
        ORDER BY name)) AS unread_clusters;

-- name: statement_transfers
SELECT t.source, t.received, t.day, t.amount, giver.name, taker.name
FROM grants g JOIN transfers t ON t.source = g.id OR t.received = g.id
JOIN grants s ON s.id = t.source JOIN accounts giver ON giver.id = s.account
JOIN grants r ON r.id = t.received JOIN accounts taker ON taker.id = r.account
WHERE (g.account, g.resource) = ($1::integer, $2::smallint)
GROUP BY t.entry, giver.name, taker.name ORDER BY t.entry;

-- name: statement_usage replan
-- Planned with the values, or the busiest account's days would be sorted instead of hashed.
WITH opening AS (SELECT * FROM openings WHERE (account, resource) = ($1::integer, $2::smallint)),
used AS (
    SELECT CASE WHEN cluster = 0 THEN day END AS day, user_id, sum(runs) AS runs, sum(charged) AS charged,
        sum(refunded) AS refunded
    FROM usage_days WHERE (account, resource) = ($1, $2) AND day BETWEEN $3::date AND $4::date
      AND day > coalesce((SELECT through FROM opening), '-infinity')
    GROUP BY 1, 2
), lines AS (
    SELECT 1 AS place, 'earlier_usage' AS kind, through AS day, NULL::integer AS user_id, NULL::bigint AS runs,
        -amount AS amount FROM opening WHERE through BETWEEN $3 AND $4
    UNION ALL
    SELECT CASE WHEN day IS NULL THEN 2 ELSE 3 END, CASE WHEN day IS NULL THEN 'usage' ELSE 'charge' END, day,
        CASE WHEN $5::boolean OR user_id = $6::integer THEN nullif(user_id, 0) END,
        nullif(sum(runs), 0)::bigint, -sum(charged) FROM used GROUP BY 1, 2, 3, 4
    UNION ALL
    SELECT 4, 'refund', NULL, NULL, NULL, sum(refunded) FROM used
)
SELECT kind, day, (SELECT name FROM users WHERE id = user_id) AS "user", runs, amount AS _amount FROM lines
WHERE amount <> 0 ORDER BY place, day, amount, 3;

-- name: statement_doubts
SELECT (SELECT count(*) FROM open_runs WHERE account = $1::integer AND $2::smallint = ANY(resources)
          AND start_at BETWEEN 1 AND $4::bigint - 1 AND $3::bigint <= extract(epoch FROM now())) AS open_runs,
    (SELECT count(*) FROM held_runs h JOIN runs r USING (cluster, job, key_time)
     WHERE h.account = $1 AND least(r.start_at, r.end_at) < $4 AND greatest(r.start_at, r.end_at) >= $3) AS held_runs,
    to_jsonb(ARRAY(
        SELECT name FROM clusters, ledger
        WHERE $2 = ANY(resources) AND source <> 'push' AND coalesce(complete_through, '-infinity') + interval '1 second'
            < least(to_timestamp($4), (until + 1)::timestamp AT TIME ZONE ledger.timezone)
        ORDER BY name)) AS unread_clusters;

-- name: earlier_event replan
SELECT 1 FROM events
WHERE (account = $2::integer OR (account IS NULL AND $2 IS NULL)) AND kind = $1::text AND detail @> $3::jsonb LIMIT 1;

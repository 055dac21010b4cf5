-- name: queue_steps
INSERT INTO step_queue (cluster, first_end, last_end, runs)
SELECT $1::smallint, * FROM unnest($2::bigint[], $3::bigint[], $4::integer[]);

-- name: drop_steps_before
WITH dropped AS (DELETE FROM step_queue WHERE cluster = $1::smallint AND last_end < $2::bigint RETURNING 1)
UPDATE steps_queued SET since = $2 WHERE cluster = $1 AND since < $2 AND EXISTS (SELECT FROM dropped);

-- name: steps_queued_since
SELECT since FROM steps_queued WHERE cluster = $1::smallint;

-- name: queue_stored_runs replan
-- Of the runs that ended from $2 and before $3. One statement, so that it replaces exactly the rows of the runs that it sees.
WITH replaced AS (
    DELETE FROM step_queue WHERE cluster = $1::smallint AND first_end >= $2::bigint AND last_end < $3::bigint
), queued AS (
    INSERT INTO step_queue (cluster, first_end, last_end, runs)
    SELECT $1, min(end_at), max(end_at), count(*) FROM runs
    WHERE cluster = $1 AND end_at >= $2 AND end_at < $3 AND last_day >= date '1970-01-01' + ($2 / 86400 - 1)::integer
    GROUP BY end_at / 3600
)
INSERT INTO steps_queued VALUES ($1, $2) ON CONFLICT (cluster) DO UPDATE SET since = $2;

-- name: newest_steps
-- While the cluster's history is being charged, only the runs since $2 are measured.
SELECT id, first_end, last_end, runs FROM step_queue
WHERE cluster = $1::smallint AND (repeat_at IS NULL OR repeat_at <= now())
  AND (last_end >= $2::bigint OR (SELECT complete_from IS NOT NULL FROM clusters WHERE id = $1))
ORDER BY last_end DESC LIMIT 1000;

-- name: finish_steps
-- Repeats fall on whole minutes, so that one query serves several.
WITH repeated AS (
    UPDATE step_queue SET repeat_at = date_trunc('minute', now()) + interval '3 minutes'
    WHERE id = ANY($1::bigint[]) AND repeat_at IS NULL AND last_end >= $2::bigint RETURNING id
)
DELETE FROM step_queue WHERE id = ANY($1) AND id NOT IN (SELECT id FROM repeated);

-- name: postpone_steps
UPDATE step_queue SET repeat_at = now() + interval '2 seconds' WHERE id = ANY($1::bigint[]);

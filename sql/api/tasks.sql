-- name: list_tasks replan
SELECT id, kind, (SELECT name FROM clusters WHERE id = t.cluster) AS cluster, state, is_cancel_asked AS cancelling, done,
    total, parameters, result, error, created_at, finished_at, id AS _key
FROM tasks t
WHERE ($1::bigint IS NULL OR id < $1) AND ($3::bigint IS NULL OR id = $3) AND ($4::integer IS NULL OR user_id = $4)
  AND ($5::integer IS NULL OR token_id = $5) AND ($6::text IS NULL OR state = $6)
ORDER BY id DESC LIMIT $2::integer;

-- name: cancel_task
-- One that is running stops at its next report.
UPDATE tasks SET is_cancel_asked = true, state = replace(state, 'queued', 'cancelled'),
    finished_at = CASE WHEN state = 'queued' THEN now() END
WHERE id = $1::bigint AND state IN ('queued', 'running');

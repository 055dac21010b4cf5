-- name: create_task
INSERT INTO tasks (cluster, kind, parameters, token_id, user_id)
VALUES ($1::smallint, $2::text, coalesce($3::jsonb, '{}'), $4::integer, $5::integer)
RETURNING id, pg_notify('allot_tasks', '');

-- name: listen_for_tasks replan
LISTEN allot_tasks;

-- name: take_task
UPDATE tasks SET state = 'running'
WHERE state IN ('queued', 'running') AND id = (
    SELECT min(id) FROM tasks WHERE cluster = $1::smallint AND state IN ('queued', 'running') AND kind = $2::text)
RETURNING id, parameters, checkpoint, token_id, user_id;

-- name: report_task
UPDATE tasks SET done = $2::bigint, total = $3::bigint, checkpoint = coalesce($4::jsonb, checkpoint)
WHERE id = $1::bigint AND state = 'running' RETURNING is_cancel_asked;

-- name: finish_task
UPDATE tasks SET state = $2::text, result = $3::jsonb, error = $4::text, checkpoint = NULL, finished_at = now()
WHERE id = $1::bigint AND state = 'running';

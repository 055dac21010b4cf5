-- name: queue_recount
WITH home AS (
    SELECT min(id) AS id FROM clusters WHERE is_configured HAVING count(*) > 0
), unfinished AS (
    UPDATE tasks SET cluster = home.id FROM home WHERE kind = $1::text AND state IN ('queued', 'running') RETURNING 1
)
INSERT INTO tasks (cluster, kind, parameters)
SELECT id, $1, '{}' FROM home, ledger WHERE activity_from > '1970-01-01' AND NOT EXISTS (TABLE unfinished);

-- name: pending_indexes
-- An interrupted build leaves an invalid index, so each starts with a drop.
SELECT step, format('DROP INDEX CONCURRENTLY IF EXISTS %I', name) AS drop_statement,
    format('CREATE INDEX CONCURRENTLY %I ON ', name) || definition AS create_statement
FROM pending_indexes ORDER BY step;

-- name: finish_pending_index
DELETE FROM pending_indexes WHERE step = $1::integer;

-- name: next_recount_step replan
-- Days as numbers.
SELECT coalesce((SELECT last_day FROM runs WHERE last_day < activity_from ORDER BY last_day DESC OFFSET $1::integer LIMIT 1)
                - date '1970-01-01', 0) AS first_day,
    activity_from - 1 - date '1970-01-01' AS last_day, (SELECT sum(runs)::bigint FROM clusters) AS runs
FROM ledger;

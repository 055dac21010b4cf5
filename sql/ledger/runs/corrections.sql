-- name: runs_to_reprice replan
-- By day first, so that a page reads no further than the index on the day takes it.
SELECT * FROM runs
WHERE cluster = $1::smallint AND last_day BETWEEN $2::date AND $3::date AND tariff <> $4::integer
  AND marks & (MARK_DISMISSED | MARK_TWIN) = 0
  AND (last_day, job, key_time) > ($2::date, $5::bigint, $6::bigint)
ORDER BY last_day, job, key_time LIMIT $7::integer;

-- name: count_runs_to_reprice replan
SELECT count(*) FROM runs
WHERE cluster = $1::smallint AND last_day BETWEEN $2::date AND $3::date AND tariff <> $4::integer
  AND marks & (MARK_DISMISSED | MARK_TWIN) = 0;

-- name: repricing_task
SELECT cluster, id, state IN ('queued', 'running') AS is_unfinished FROM tasks
WHERE kind = 'reprice' AND (parameters ->> 'entry')::bigint = $1::bigint;

-- name: later_repricing replan
SELECT s.entry FROM run_history h
JOIN standing_corrections s ON (s.cluster, s.job, s.key_time) = (h.cluster, h.job, h.key_time) AND s.step > h.step
WHERE h.entry = $1::bigint AND s.kind = 'reprice' ORDER BY s.entry DESC LIMIT 1;

-- name: all_openings
SELECT o.account, r.name AS resource, o.through, a.name AS account_name,
    (SELECT max(id) FROM tariffs WHERE created_at < e.at) AS last_tariff
FROM openings o JOIN resources r ON r.id = o.resource JOIN accounts a ON a.id = o.account JOIN entries e ON e.id = o.entry;

-- name: undecided_changes
SELECT * FROM changed_runs WHERE cluster = $1::smallint AND (job, key_time) > ($2::bigint, $3::bigint)
  AND marks & MARK_DISMISSED = 0
ORDER BY job, key_time LIMIT $4::integer;

-- name: dismiss_changes
UPDATE changed_runs r SET marks = marks | MARK_DISMISSED FROM unnest($2::bigint[], $3::bigint[]) k (job, key_time)
WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time);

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

-- name: expired_entry
SELECT FROM expired_entries WHERE entry = $1::bigint;

-- name: later_repricing replan
SELECT s.entry FROM run_history h
JOIN standing_corrections s ON (s.cluster, s.job, s.key_time) = (h.cluster, h.job, h.key_time) AND s.step > h.step
WHERE h.entry = $1::bigint AND s.kind = 'reprice' ORDER BY s.entry DESC LIMIT 1;

-- name: undecided_changes
SELECT * FROM changed_runs WHERE cluster = $1::smallint AND (job, key_time) > ($2::bigint, $3::bigint)
  AND marks & MARK_DISMISSED = 0
ORDER BY job, key_time LIMIT $4::integer;

-- name: runs_by_key
SELECT r.* FROM unnest($2::bigint[], $3::bigint[]) k (job, key_time),
LATERAL (SELECT * FROM runs r WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time) OFFSET 0) r;

-- name: run_versions replan
-- A run as it was before each entry that altered it, and last as it is now.
SELECT v.*, e.at, e.kind, e.reason, e.undoes, (SELECT id FROM entries WHERE undoes = e.id) AS undone_by,
    (SELECT name FROM accounts WHERE id = v.account AND sees_account($4::scope, id)) AS account_name
FROM (SELECT RUN_COLUMNS, entry, step FROM run_history UNION ALL SELECT RUN_COLUMNS, NULL, NULL FROM runs) v
LEFT JOIN entries e ON e.id = v.entry
WHERE (v.cluster, v.job, v.key_time) = ($1::smallint, $2::bigint, $3::bigint) ORDER BY v.step NULLS LAST;

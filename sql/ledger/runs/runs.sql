-- name: prefer_indexes
-- A table can grow a thousandfold before it is next analysed, and a plan made for it when it was small would
-- read all of it for every batch.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('enable_mergejoin', 'off', true), set_config('enable_hashjoin', 'off', true);

-- name: runs_near
-- A run that has two ids may come twice. OFFSET 0 keeps each look-up on its index, with or without statistics.
SELECT r.* FROM unnest($2::bigint[], $3::bigint[]) ids (low, high), LATERAL (
    SELECT * FROM runs WHERE cluster = $1::smallint AND job BETWEEN low AND high
      AND key_time BETWEEN $7::bigint AND $8::bigint OFFSET 0) r
UNION ALL
SELECT r.* FROM unnest($4::bigint[], $5::bigint[]) ids (low, high), LATERAL (
    SELECT * FROM runs WHERE cluster = $1::smallint AND other_job BETWEEN low AND high OFFSET 0) r
WHERE r.key_time BETWEEN $7::bigint AND $8::bigint
UNION ALL
SELECT r.* FROM (SELECT DISTINCT unnest($6::bigint[])) halves (code), LATERAL (
    SELECT * FROM runs WHERE cluster = $1::smallint AND marks & MARK_HALF_ID <> 0
      AND key_time % 900 * 2 + (job < 0)::integer = code AND key_time BETWEEN $7::bigint AND $8::bigint OFFSET 0) r;

-- name: changed_runs_by_key
SELECT r.* FROM unnest($2::bigint[], $3::bigint[]) k (job, key_time)
JOIN changed_runs r ON (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time);

-- name: held_runs_after
SELECT r.*, h.reason AS hold_reason
FROM (SELECT * FROM held_runs WHERE cluster = $1::smallint AND (job, key_time) > ($2::bigint, $3::bigint)
        AND ($5::text IS NULL OR hold = $5) ORDER BY job, key_time LIMIT $4::integer) h
JOIN runs r USING (cluster, job, key_time) ORDER BY h.job, h.key_time;

-- name: copy_runs
COPY runs (RUN_COLUMNS) FROM STDIN (FORMAT binary);

-- name: copy_changed_runs
COPY changed_runs (RUN_COLUMNS) FROM STDIN (FORMAT binary);

-- name: hold_runs
INSERT INTO held_runs (cluster, job, key_time, account, hold, reason)
SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::integer[], $5::text[], $6::text[]);

-- name: dismiss_changes
UPDATE changed_runs r SET marks = marks | MARK_DISMISSED FROM unnest($2::bigint[], $3::bigint[]) k (job, key_time)
WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time);

-- name: unlist_changed_runs
DELETE FROM changed_runs r USING unnest($2::bigint[], $3::bigint[]) k (job, key_time)
WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time);

-- name: delete_runs
WITH keys AS (
    SELECT * FROM unnest($2::bigint[], $3::bigint[], $4::bigint[]) k (job, key_time, entry)
), unheld AS (
    DELETE FROM held_runs h USING keys k WHERE (h.cluster, h.job, h.key_time) = ($1::smallint, k.job, k.key_time)
), deleted AS (
    DELETE FROM runs r USING keys k WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time)
    RETURNING r.*, k.entry
)
INSERT INTO run_history (RUN_COLUMNS, entry)
SELECT RUN_COLUMNS, entry FROM deleted WHERE entry IS NOT NULL ON CONFLICT DO NOTHING;

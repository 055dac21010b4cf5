-- A cursor sees the runs as they were when it was declared, so a scan may rewrite them as it goes.

-- name: plan_for_all_rows
SELECT set_config('cursor_tuple_fraction', '1', true),
       set_config('enable_seqscan', 'on', true), set_config('enable_bitmapscan', 'on', true);

-- name: scan_matching replan
-- Dismissed runs and likely twins are never charged, so they need no correction.
DECLARE scanned_runs NO SCROLL CURSOR FOR
SELECT * FROM runs
WHERE cluster = $1::smallint AND ($2::boolean OR marks & (MARK_DISMISSED | MARK_TWIN) = 0)
  AND ($3::bigint IS NULL OR CASE WHEN $4::bigint IS NULL THEN is_of_job(job, other_job, $3) ELSE job = $3 END)
  AND ($4::bigint IS NULL OR key_time = $4::bigint)
  AND ($5::integer IS NULL OR account = $5::integer)
  AND ($6::integer IS NULL OR user_id = $6::integer)
  AND ($7::text IS NULL OR partition_qos = ANY(ARRAY(SELECT id FROM partition_qos WHERE partition = $7::text)))
  AND ($8::text IS NULL OR job_resources IN (SELECT id FROM job_resources WHERE key_field(key, 1) = upper($8::text)))
  AND ($9::bigint IS NULL OR (end_at > $9::bigint AND start_at < $10::bigint
                              AND last_day >= date '1970-01-01' + ($9::bigint / 86400 - 1)::integer))
  AND ($11::date IS NULL OR last_day >= $11::date)
  AND ($12::date IS NULL OR last_day <= $12::date)
  AND ($13::smallint IS NULL OR EXISTS (
       SELECT FROM runs o WHERE (o.cluster, o.job, o.key_time) = ($13::smallint, runs.job, runs.key_time)
         AND (o.start_at, o.end_at) = (runs.start_at, runs.end_at) AND o.cluster <> runs.cluster
         AND o.marks & (MARK_DISMISSED | MARK_TWIN) = 0 AND coalesce(o.refund_share, 0) < 3600000));

-- name: scan_altered_by replan
-- The runs that an entry altered, each with its tariff before the entry, what the entries that are not undone say of
-- it, and how it was before its first move.
DECLARE scanned_runs NO SCROLL CURSOR FOR
SELECT r.*, h.tariff AS earlier_tariff, s.share AS standing_share, account_after_merges(s.moved_to) AS moved_to,
    account_after_merges(unmoved.account) AS unmoved_account, unmoved.marks AS unmoved_marks
FROM run_history h
CROSS JOIN LATERAL (SELECT * FROM runs r WHERE (r.cluster, r.job, r.key_time) = (h.cluster, h.job, h.key_time)
                    OFFSET 0) r
CROSS JOIN LATERAL (
    SELECT least(coalesce(sum(share), 0), 3600000) AS share,
           (array_agg(account ORDER BY step DESC) FILTER (WHERE kind = 'move'))[1] AS moved_to
    FROM standing_corrections s WHERE (s.cluster, s.job, s.key_time) = (h.cluster, h.job, h.key_time)) s
LEFT JOIN LATERAL (
    SELECT m.account, m.marks FROM run_history m JOIN entries e ON e.id = m.entry
    WHERE (m.cluster, m.job, m.key_time) = (h.cluster, h.job, h.key_time) AND e.kind = 'move'
    ORDER BY m.step LIMIT 1) unmoved ON true
WHERE h.entry = $2::bigint AND h.cluster = $1::smallint;

-- name: scan_next replan
FETCH 10000 FROM scanned_runs;

-- name: scan_close replan
CLOSE scanned_runs;

-- name: scanned_clusters
SELECT id FROM clusters c
WHERE ($1::smallint IS NULL OR id = $1::smallint)
  AND ($2::bigint IS NULL OR EXISTS (SELECT FROM run_history WHERE entry = $2::bigint AND cluster = c.id))
ORDER BY id;

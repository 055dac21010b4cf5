-- name: held_groups replan
SELECT c.name AS cluster, h.hold, h.reason AS hold_reason, h.runs, h.accounts, h.job AS _job, c.source = 'pbs' AS _is_pbs,
       jsonb_build_array(c.id, h.hold, h.reason) AS _key
FROM (SELECT cluster, hold, reason, count(*) AS runs, count(DISTINCT account) AS accounts, max(job) AS job
      FROM (SELECT cluster, job, account, hold, reason FROM held_runs
            UNION ALL
            SELECT cluster, job, account, 'changed', 'it came back with facts that change its price or its pool'
            FROM changed_runs WHERE marks & MARK_DISMISSED = 0) waiting
      GROUP BY cluster, hold, reason) h
JOIN clusters c ON c.id = h.cluster
WHERE ($1::text IS NULL OR c.name = $1) AND ($2::jsonb IS NULL OR jsonb_build_array(c.id, h.hold, h.reason) > $2)
ORDER BY _key LIMIT $3::integer;

-- name: changed_page replan
-- Two rows for each run: as it is charged, then as it came back.
WITH page AS (
    SELECT cluster, job, key_time FROM changed_runs
    WHERE marks & MARK_DISMISSED = 0 AND ($1::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $1))
      AND ($2::bigint[] IS NULL OR (cluster, job, key_time) > (($2::bigint[])[1], ($2::bigint[])[2], ($2::bigint[])[3]))
    ORDER BY cluster, job, key_time LIMIT $3::integer
)
SELECT r.*, a.name AS account_name, c.name AS cluster_name, ARRAY[r.cluster, r.job, r.key_time] AS _key
FROM page p, LATERAL (
    SELECT RUN_COLUMNS, 0 AS side FROM runs WHERE (cluster, job, key_time) = (p.cluster, p.job, p.key_time)
    UNION ALL
    SELECT RUN_COLUMNS, 1 FROM changed_runs WHERE (cluster, job, key_time) = (p.cluster, p.job, p.key_time)) r
JOIN clusters c ON c.id = r.cluster LEFT JOIN accounts a ON a.id = r.account
ORDER BY r.cluster, r.job, r.key_time, side;

-- name: count_runs_of_entry replan
-- As they were before it.
SELECT count(*) FILTER (WHERE marks & MARK_HELD <> 0) AS held, count(*) FILTER (WHERE refund_share > 0) AS refunded,
    count(*) FILTER (WHERE EXISTS (SELECT FROM openings o WHERE o.account = h.account AND o.through >= h.last_day
                                   AND o.resource IN (resource_1, resource_2))) AS covered
FROM run_history h WHERE entry = $1::bigint;

-- name: payers_of_entry replan
SELECT DISTINCT account FROM run_history WHERE entry = $1::bigint AND account IS NOT NULL;

-- name: count_open_matching
-- Jobs that ran before $5 and match the filter, but have not finished.
SELECT count(*) FROM open_runs
WHERE ($1::smallint IS NULL OR cluster = $1::smallint) AND ($2::integer IS NULL OR account = $2::integer)
  AND ($3::integer IS NULL OR user_id = $3::integer) AND ($4::text IS NULL OR partition = $4::text)
  AND start_at > 0 AND start_at < $5::bigint;

-- name: start_reconciling
-- The keys that were found at the source. The database keeps them, so that memory stays flat.
DROP TABLE IF EXISTS pg_temp.reconciled;
CREATE TEMPORARY TABLE reconciled (job bigint, key_time bigint);

-- name: note_reconciled replan
INSERT INTO reconciled SELECT * FROM unnest($1::bigint[], $2::bigint[]);

-- name: index_reconciled
CREATE INDEX ON reconciled (job, key_time);

-- name: find_unreconciled replan
-- Likely twins and dismissed runs are known not to be the source's. OFFSET 0 keeps the look-up on its index: just
-- after a backfill the statistics are stale, and a join could be quadratic.
DECLARE unreconciled NO SCROLL CURSOR FOR
SELECT r.*, (SELECT name FROM accounts WHERE id = r.account) AS account_name FROM runs r
WHERE cluster = $1::smallint AND last_day BETWEEN $2::date - 1 AND $3::date AND end_at BETWEEN $4::bigint AND $5::bigint
  -- 4096 is RUN_RESERVATION_DAY.
  AND marks & (MARK_DISMISSED | MARK_TWIN) = 0 AND flags & 4096 = 0
  AND NOT EXISTS (SELECT FROM reconciled s WHERE (s.job, s.key_time) = (r.job, r.key_time) OFFSET 0)
  -- The source's record of such a run now ends with the job's later runs: see run_cut_to_later_runs.
  AND NOT EXISTS (SELECT FROM runs later WHERE (later.cluster, later.job, later.key_time, later.start_at)
                                               = (r.cluster, r.job, r.key_time + 1, r.end_at) OFFSET 0)
ORDER BY end_at;

-- name: next_unreconciled replan
FETCH 10000 FROM unreconciled;

-- name: undecided_changes
SELECT * FROM changed_runs WHERE cluster = $1::smallint AND (job, key_time) > ($2::bigint, $3::bigint)
  AND marks & MARK_DISMISSED = 0
ORDER BY job, key_time LIMIT $4::integer;

-- name: dismiss_changes
UPDATE changed_runs r SET marks = marks | MARK_DISMISSED FROM unnest($2::bigint[], $3::bigint[]) k (job, key_time)
WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, k.job, k.key_time);

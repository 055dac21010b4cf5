-- name: load_polling
SELECT cursor, status FROM clusters WHERE id = $1::smallint;

-- name: save_polling
UPDATE clusters
SET cursor = $2::jsonb, status = $3::jsonb, complete_from = $4::timestamptz, complete_through = $5::timestamptz,
    last_error = $6::text
WHERE id = $1::smallint
  AND (cursor, status, complete_from, complete_through, last_error)
      IS DISTINCT FROM ($2::jsonb, $3::jsonb, $4::timestamptz, $5::timestamptz, $6::text);

-- name: lock_namesakes
-- No cluster has the id 0. The lock must outlast transactions, because one answer can fill several batches.
SELECT pg_advisory_lock($2::integer, 0) WHERE EXISTS (
    SELECT FROM clusters own JOIN clusters other ON lower(other.slurm_name) = lower(own.slurm_name)
    WHERE own.id = $1::smallint AND other.id <> own.id);

-- name: unlock_namesakes
SELECT pg_advisory_unlock($1::integer, 0);

-- name: find_in_namesakes
-- OFFSET 0 keeps each look-up on its index, with or without statistics.
SELECT k.number - 1, min(other.id)
FROM clusters own JOIN clusters other ON lower(other.slurm_name) = lower(own.slurm_name),
     unnest($2::bigint[], $3::bigint[], $4::bigint[]) WITH ORDINALITY k (job, key_time, end_at, number),
     LATERAL (SELECT FROM runs r
              WHERE (r.cluster, r.job, r.key_time, r.end_at) = (other.id, k.job, k.key_time, k.end_at) OFFSET 0) r
WHERE own.id = $1::smallint AND other.id <> own.id
  AND (other.cursor ->> 'slurmdbd' = own.cursor ->> 'slurmdbd') IS NOT FALSE
GROUP BY k.number ORDER BY k.number DESC;

-- name: polled_through
-- Not complete_through, which stops short of a gap or an unreadable record: those are what reconciling should show.
SELECT cursor ->> 'through' FROM clusters WHERE id = $1::smallint;

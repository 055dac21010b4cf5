-- name: find_uid
-- The names that these clusters have lately given for a uid, and how many of them have not answered.
WITH stamped AS (
    UPDATE uids SET used_at = now()
    WHERE cluster = ANY($1::smallint[]) AND uid = $2::bigint AND used_at < now() - interval '1 day'
)
SELECT min(name), count(DISTINCT name), cardinality($1::smallint[]) - count(*) FROM uids
WHERE cluster = ANY($1::smallint[]) AND uid = $2::bigint
  AND looked_up_at > now() - CASE WHEN name IS NULL THEN interval '1 minute' ELSE interval '15 minutes' END;

-- name: ask_for_uid
-- Gives the clusters that have not just been asked.
INSERT INTO uids (cluster, uid) SELECT unnest($1::smallint[]), $2::bigint
ON CONFLICT (cluster, uid) DO UPDATE SET asked_at = now() WHERE uids.asked_at < now() - interval '1 minute'
RETURNING cluster;

-- name: uids_to_look_up
WITH expired AS (DELETE FROM uids WHERE cluster = $1::smallint AND used_at < now() - interval '90 days')
SELECT uid FROM uids WHERE cluster = $1::smallint AND ($2::boolean OR coalesce(looked_up_at < asked_at, true));

-- name: store_uids
UPDATE uids SET name = found.name, looked_up_at = now()
FROM unnest($2::bigint[], $3::text[]) found (uid, name) WHERE cluster = $1::smallint AND uids.uid = found.uid;

-- name: find_uid
-- The names that these clusters have lately given for a uid, and whether all have answered.
-- An answer that gives the rights of staff is trusted for the shortest time.
WITH stamped AS (
    UPDATE uids SET used_at = now()
    WHERE cluster = ANY($1::smallint[]) AND uid = $2::bigint AND used_at < now() - interval '1 day'
)
SELECT min(i.name || coalesce('@' || c.realm, '')) AS name, string_agg(i.groups, ',') AS groups,
    count(DISTINCT i.name) > 1 AS is_disputed, count(*) = cardinality($1::smallint[]) AS is_complete
FROM uids i JOIN clusters c ON c.id = i.cluster
WHERE cluster = ANY($1::smallint[]) AND uid = $2::bigint
  AND looked_up_at > now() - CASE WHEN i.groups IS NOT NULL THEN interval '30 seconds'
                                  WHEN i.name IS NULL THEN interval '1 minute' ELSE interval '15 minutes' END;

-- name: ask_for_uid
-- Gives the clusters that have not just been asked.
INSERT INTO uids (cluster, uid) SELECT unnest($1::smallint[]), $2::bigint
ON CONFLICT (cluster, uid) DO UPDATE SET asked_at = now() WHERE uids.asked_at < now() - interval '30 seconds'
RETURNING cluster;

-- name: uids_to_look_up
WITH expired AS (DELETE FROM uids WHERE cluster = $1::smallint AND used_at < now() - interval '90 days')
SELECT uid FROM uids WHERE cluster = $1::smallint
    AND ($2::boolean OR ($3::boolean AND groups IS NOT NULL) OR coalesce(looked_up_at < asked_at, true));

-- name: store_uids
UPDATE uids SET name = found.name, groups = found.groups, looked_up_at = now()
FROM unnest($2::bigint[], $3::text[], $4::text[]) found (uid, name, groups)
WHERE cluster = $1::smallint AND uids.uid = found.uid;

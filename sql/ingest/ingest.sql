-- name: runs_at_default_price_after
SELECT * FROM runs WHERE cluster = $1::smallint AND (job, key_time) > ($2::bigint, $3::bigint)
  AND tariff = 0 AND marks & (MARK_HELD | MARK_DISMISSED) = 0
ORDER BY job, key_time LIMIT $4::integer;

-- name: all_openings
SELECT o.account, r.name AS resource, o.through, a.name AS account_name,
    (SELECT max(id) FROM tariffs WHERE created_at < e.at) AS last_tariff
FROM openings o JOIN resources r ON r.id = o.resource JOIN accounts a ON a.id = o.account JOIN entries e ON e.id = o.entry;

-- name: overtime_limits
SELECT coalesce(facts -> 'overtime_s', '{}') FROM cluster_rules WHERE id = $1::smallint;

-- name: start_preview
-- A dry run stores nothing, so it keeps the keys of its new runs here.
DROP TABLE IF EXISTS pg_temp.previewed;
CREATE TEMPORARY TABLE previewed (job bigint, key_time bigint, PRIMARY KEY (job, key_time));

-- name: note_previewed replan
-- Gives the places, counted from 0, of the keys that were there already.
WITH keys AS (
    SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY k (job, key_time, place)
), noted AS (
    INSERT INTO previewed SELECT job, key_time FROM keys ON CONFLICT DO NOTHING
)
SELECT place - 1 FROM keys JOIN previewed USING (job, key_time);

-- name: oldest_open_run
SELECT coalesce(min(key_time), 9223372036854775807) FROM open_runs WHERE cluster = $1::smallint;

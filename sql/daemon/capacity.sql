-- name: store_cluster_sizes
-- Sizes from before the first one that is given stay, because slurmdbd may purge old events.
WITH given AS (
    SELECT DISTINCT ON (1) coalesce(starts, '-infinity') AS starts, coalesce(ends, 'infinity') AS ends, cores, gpus
    FROM unnest($2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::bigint[]) s (starts, ends, cores, gpus)
    ORDER BY 1, 2 DESC
), outdated AS (
    DELETE FROM cluster_sizes
    WHERE cluster = $1::smallint AND starts NOT IN (SELECT starts FROM given)
      AND (starts = '-infinity' OR ends > (SELECT min(starts) FROM given))
)
INSERT INTO cluster_sizes SELECT $1, * FROM (
    SELECT * FROM given EXCEPT SELECT starts, ends, cores, gpus FROM cluster_sizes WHERE cluster = $1) changed
ON CONFLICT (cluster, starts) DO UPDATE SET ends = excluded.ends, cores = excluded.cores, gpus = excluded.gpus;

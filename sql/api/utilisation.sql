-- name: cluster_capacities
-- From the instant $1 until $2, as far as the ledger covers that time. The first size that is known also counts for any
-- earlier days with runs, because slurmdbd may have purged its events.
WITH spans AS MATERIALIZED (
    SELECT c.id, c.name, first_day, c.facts,
        greatest($1::timestamptz, least(k.complete_from, first_day)) AS starts,
        least($2::timestamptz, now(), (k.until + 1)::timestamp AT TIME ZONE l.timezone) AS ends
    FROM cluster_rules c JOIN clusters k USING (id), ledger l,
    LATERAL (SELECT min(day)::timestamp AT TIME ZONE l.timezone FROM cluster_days WHERE cluster = c.id) d (first_day)
), sizes AS (
    SELECT p.id, z.cores, z.gpus, greatest(0, extract(epoch FROM least(z.ends, p.ends) - greatest(p.starts,
        CASE WHEN z.starts > min(z.starts) OVER (PARTITION BY p.id) OR z.starts < p.first_day + interval '1 day'
             THEN z.starts END)))::bigint AS seconds
    FROM spans p JOIN cluster_sizes z ON z.cluster = p.id
)
SELECT name, facts, greatest(0, extract(epoch FROM ends - starts))::bigint AS seconds,
    (SELECT sum(cores::numeric * seconds) FROM sizes s WHERE s.id = p.id) AS core_s,
    (SELECT sum(gpus::numeric * seconds) FROM sizes s WHERE s.id = p.id) AS gpu_s
FROM spans p;

-- name: partitions_of_owner
SELECT c.name AS cluster, o.key AS partition
FROM clusters c, jsonb_each_text(c.partition_owners) o JOIN account_names n ON n.folded = o.value
WHERE n.account = (SELECT account FROM account_names WHERE folded = $2::text) AND sees_account($1::scope, n.account)
ORDER BY 1, 2;

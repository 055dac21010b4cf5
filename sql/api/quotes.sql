-- name: cluster_rules
SELECT c.stamp, c.policy, c.realm, t.text, c.facts
FROM cluster_rules c LEFT JOIN tariffs t ON t.id = c.tariff WHERE c.name = $1::text AND c.is_configured;

-- name: cluster_rules_stamps
SELECT c.stamp, c.name FROM cluster_rules c WHERE c.is_configured ORDER BY c.name;

-- name: quote_facts
-- All that a quote reads besides the account's state: $1 is the cluster, $2 the account's folded name, $3 the user,
-- $4 the patterns of the caller's token, and $5 the caller. With $6 there is a row for each kind of open job.
-- $7 is the account as the job names it, $8 whether that is the ledger's name too, and $9 the QOS.
SELECT c.stamp, a.id, a.version, a.state,
    token_covers($4::text[], coalesce(a.name, $2::text)),
    EXISTS (SELECT FROM account_roles WHERE (account, user_id) = (a.id, $5::integer)),
    u.id,
    (SELECT string_agg(set_on, ' and ' ORDER BY set_on) FROM minute_limits
     WHERE (cluster, slurm_account) = (c.id, lower($7::text))),
    s.count = 0 AND c.source IN ('slurmdbd', 'sacct') AND $3 IS NOT NULL AND lower($7) <> 'root'
        AND EXISTS (SELECT FROM associations WHERE cluster = c.id),
    s.lacks_qos, s.default_qos,
    j.partition, j.is_running, j.cpus, j.mem_kib, j.gpus, j.count
FROM cluster_rules c
LEFT JOIN accounts a ON a.id = (SELECT account FROM account_names WHERE folded = $2::text)
LEFT JOIN users u ON u.name = $3::text
CROSS JOIN LATERAL (
    SELECT count(*), bool_and(lower($9::text) <> ALL(qos) AND qos <> '{}') AS lacks_qos,
        min(coalesce(default_qos, CASE WHEN cardinality(qos) = 1 THEN qos[1] END)) AS default_qos
    FROM associations WHERE (user_id, cluster) = (u.id, c.id) AND (slurm_account = lower($7) OR ($8::boolean AND account = a.id))) s
LEFT JOIN LATERAL (
    SELECT partition, start_at <> 0 AS is_running, cpus, mem_kib, gpus, sum(count) AS count FROM open_runs o
    WHERE $6::boolean AND (o.user_id, o.cluster) = (u.id, c.id)
      AND token_covers($4::text[], (SELECT name FROM accounts WHERE id = o.account))
    GROUP BY 1, 2, 3, 4, 5) j ON true
WHERE c.name = $1::text;

-- name: slurm_facts_state
SELECT stamp, is_configured, extract(epoch FROM read_at)::bigint, error FROM cluster_rules WHERE name = $1::text;

-- name: names_in_runs replan
-- Partitions and QOS, then TRES lists, of the runs that the caller may see. The last 20,000 are enough: by job id for
-- the whole cluster, and else by day, as the indexes give them. The cluster's totals add older partitions and QOS.
WITH c AS (SELECT id FROM clusters WHERE name = $2::text), recent AS (
    (SELECT partition_qos, job_resources FROM runs WHERE ($1::scope).managed IS NULL AND cluster = (TABLE c)
     ORDER BY job DESC LIMIT 20000)
    UNION ALL
    (SELECT (run).partition_qos, (run).job_resources FROM runs_in_scope($1::scope, NULL, NULL, NULL, NULL)
     WHERE ($1::scope).managed IS NOT NULL AND (run).cluster = (TABLE c) AND sees_work($1::scope, (run).account, (run).user_id)
     ORDER BY day DESC LIMIT 20000)
)
SELECT partition, qos, NULL FROM partition_qos
WHERE id IN (SELECT partition_qos FROM cluster_days WHERE ($1::scope).managed IS NULL AND cluster = (TABLE c)
             UNION SELECT partition_qos FROM recent)
  AND strpos(coalesce(partition, ''), ',') = 0
UNION ALL
SELECT DISTINCT NULL, NULL, key_field(key, 3) FROM job_resources WHERE id IN (SELECT job_resources FROM recent);

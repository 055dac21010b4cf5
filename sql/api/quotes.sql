-- name: cluster_rules
-- The first column is that of quote_facts. A restore changes tableoid, and may give a tariff's id to another text.
SELECT concat(c.tableoid, ' ', c.id, ' ', c.tariff, c.policy, c.realm), c.policy, c.realm, t.text
FROM clusters c LEFT JOIN tariffs t ON t.id = c.tariff WHERE c.name = $1::text AND c.is_configured;

-- name: cluster_rules_stamps
SELECT concat(c.tableoid, ' ', c.id, ' ', c.tariff, c.policy, c.realm), c.name FROM clusters c WHERE c.is_configured ORDER BY c.name;

-- name: quote_facts
-- All that a quote reads besides the account's state: $1 is the cluster, $2 the account's folded name, $3 the user,
-- $4 the patterns of the caller's token, and $5 the caller. With $6 there is a row for each kind of open job.
-- $7 is the account as Slurm names it.
SELECT concat(c.tableoid, ' ', c.id, ' ', c.tariff, c.policy, c.realm), a.id, a.version, a.state,
    token_covers($4::text[], coalesce(a.name, $2::text)),
    EXISTS (SELECT FROM members WHERE (account, user_id) = (a.id, $5::integer)),
    (SELECT min(user_id) FROM member_caps WHERE (account, user_id) = (a.id, u.id)),
    (SELECT string_agg(set_on, ' and ' ORDER BY set_on) FROM minute_limits
     WHERE (cluster, slurm_account) = (c.id, lower($7::text))),
    j.partition, j.is_running, j.cpus, j.mem_kib, j.gpus, j.count
FROM clusters c
LEFT JOIN accounts a ON a.id = (SELECT account FROM account_names WHERE folded = $2::text)
LEFT JOIN users u ON u.name = $3::text
LEFT JOIN LATERAL (
    SELECT partition, start_at <> 0 AS is_running, cpus, mem_kib, gpus, sum(count) AS count FROM open_runs o
    WHERE $6::boolean AND (o.user_id, o.cluster) = (u.id, c.id)
      AND token_covers($4::text[], (SELECT name FROM accounts WHERE id = o.account))
    GROUP BY 1, 2, 3, 4, 5) j ON true
WHERE c.name = $1::text;

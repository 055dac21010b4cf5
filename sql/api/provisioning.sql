-- name: list_provisioning
SELECT c.name AS cluster, p.mode,
    (SELECT count(*) FROM provisioned WHERE cluster = c.id AND stage IN (1, 2)) AS associations,
    p.checked_at, p.last_error, c.name AS _key
FROM provisioning p JOIN clusters c ON c.id = p.cluster
WHERE c.is_configured AND ($1::text IS NULL OR c.name > $1) AND ($3::smallint IS NULL OR c.id = $3)
ORDER BY c.name LIMIT $2::integer;

-- name: list_provisioning_steps
SELECT c.name AS cluster, a.name AS account, u.name AS user, s.status, s.slurm_account, s.parent AS slurm_parent, s.note,
    s.cluster::bigint << 32 | s.place AS _key
FROM provisioning_steps s JOIN clusters c ON c.id = s.cluster JOIN accounts a ON a.id = account_after_merges(s.account)
LEFT JOIN users u ON u.id = s.user_id
WHERE c.is_configured AND ($1::bigint IS NULL OR s.cluster::bigint << 32 | s.place > $1) AND ($3::smallint IS NULL OR c.id = $3)
  AND ($4::text IS NULL OR a.id = (SELECT account FROM account_names WHERE folded = $4))
ORDER BY s.cluster, s.place LIMIT $2::integer;

-- name: names_in_slurm
SELECT c.name AS cluster, own AS name FROM provisioning p JOIN clusters c ON c.id = p.cluster,
    name_on_cluster($1::text, c.realm, ARRAY(SELECT realm FROM clusters WHERE realm IS NOT NULL)) own
WHERE p.mode = 'on' AND c.is_configured AND own IS NOT NULL ORDER BY 1;

-- name: associations_made
SELECT c.name AS cluster, count(*)::text AS count
FROM provisioning p JOIN clusters c ON c.id = p.cluster JOIN provisioned m ON m.cluster = c.id
WHERE p.mode = 'on' AND c.is_configured AND m.stage IN (1, 2)
  AND account_after_merges(m.account) IN (SELECT account FROM counted_accounts($1::integer) WHERE ends = 'infinity')
GROUP BY 1 ORDER BY 1;

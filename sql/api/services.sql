-- name: list_services replan
-- The default account first. A user's only QoS is their default one. An account shows the pools that it has, and
-- the resources of the clusters where the user has it: of all, where none lists them.
WITH person AS (SELECT id FROM users WHERE name = $2::text),
chosen AS (SELECT id, resources FROM clusters WHERE $4::smallint IS NULL OR id = $4),
places AS (SELECT * FROM associations WHERE user_id = (TABLE person) AND cluster IN (SELECT id FROM chosen))
SELECT a.id AS _id, a.version AS _version,
    to_jsonb(ARRAY(SELECT jsonb_build_object('id', id, 'name', name) FROM resources r
                   WHERE r.id IN (SELECT unnest(resources) FROM chosen c
                                  WHERE (SELECT coalesce(bool_or(cluster = c.id), true) FROM places WHERE account = a.id)
                                  UNION SELECT resource FROM pools WHERE account = a.id)
                   ORDER BY name)) AS _resources, (TABLE person) AS _user,
    a.name AS account, EXISTS (SELECT FROM places WHERE account = a.id AND is_default) AS is_default,
    (SELECT coalesce(jsonb_agg(q ORDER BY q.is_default DESC, q.name), '[]')
     FROM (SELECT name, bool_or(coalesce(name = default_qos, cardinality(qos) = 1)) AS is_default
           FROM places, unnest(qos) name WHERE account = a.id GROUP BY name) q) AS qos
FROM accounts a
WHERE a.id IN (SELECT account FROM members WHERE user_id = (TABLE person)) AND sees_account($1::scope, a.id)
  AND ($3::text IS NULL OR a.id = (SELECT account FROM account_names WHERE folded = $3)
       OR a.id IN (SELECT account FROM places WHERE slurm_account = $3))
ORDER BY is_default DESC, a.name;

-- name: default_candidates replan
-- Slurm's own name for an account wins over the ledger's, and a cluster that allows the change over one that does not.
SELECT DISTINCT ON (c.name, slurm_account) c.id, c.name, slurm_account, account, allows_set_default
FROM (SELECT a.*, rank() OVER (ORDER BY allows_set_default DESC, slurm_account = $3::text DESC)
      FROM associations a JOIN clusters c ON c.id = a.cluster
      WHERE user_id = $2::integer AND sees_account($1::scope, account) AND ($4::smallint IS NULL OR c.id = $4)
        AND (slurm_account = $3 OR account = (SELECT account FROM account_names WHERE folded = $3))) a
JOIN clusters c ON c.id = a.cluster WHERE rank = 1 ORDER BY c.name, slurm_account;

-- name: waiting_default_changes
SELECT count(*) FROM tasks
WHERE cluster = $1::smallint AND state IN ('queued', 'running') AND kind = 'set_default' AND user_id = $2::integer;

-- The sync statements write only the rows that differ, and give how many those were.

-- name: declare_people
-- Without the sync, Slurm's parents go, except where balances depend on them.
WITH allowed AS (UPDATE clusters SET allows_set_default = $3::boolean WHERE id = $1::smallint),
    no_members AS (DELETE FROM members WHERE cluster = $1 AND NOT $2::boolean),
    no_places AS (DELETE FROM associations WHERE cluster = $1 AND NOT $2)
UPDATE accounts SET parent = CASE WHEN id IN (SELECT below FROM branch_links) THEN parent END, parent_source = NULL,
    revision = revision + 1
WHERE parent_source = $1 AND NOT $2;

-- name: sync_members replan
WITH wanted AS (
    SELECT account, user_id, min(role) AS role FROM unnest($2::integer[], $3::integer[], $4::text[]) w (account, user_id, role)
    GROUP BY 1, 2
), removed AS (
    DELETE FROM members m WHERE cluster = $1::smallint
      AND NOT EXISTS (SELECT FROM wanted w WHERE (w.account, w.user_id) = (m.account, m.user_id)) RETURNING 1
), written AS (
    INSERT INTO members SELECT *, $1 FROM (TABLE wanted EXCEPT SELECT account, user_id, role FROM members WHERE cluster = $1) new
    ON CONFLICT (account, user_id, cluster) DO UPDATE SET role = excluded.role RETURNING 1
)
SELECT (SELECT count(*) FROM written), (SELECT count(*) FROM removed);

-- name: sync_associations replan
-- A user has an association for each partition that they are tied to; here those are one row.
WITH wanted AS (
    SELECT user_id, $1::smallint, slurm_account, account, bool_or(is_default),
        array_remove(array_agg(DISTINCT name ORDER BY name), NULL), min(default_qos)
    FROM unnest($2::integer[], $3::integer[], $4::text[], $5::boolean[], $6::text[], $7::text[])
         w (account, user_id, slurm_account, is_default, qos, default_qos)
    LEFT JOIN LATERAL string_to_table(qos, ',') name ON true
    GROUP BY user_id, slurm_account, account
), removed AS (
    DELETE FROM associations a WHERE cluster = $1 AND NOT EXISTS (
        SELECT FROM wanted w WHERE (w.user_id, w.slurm_account, w.account) = (a.user_id, a.slurm_account, a.account))
)
INSERT INTO associations (TABLE wanted EXCEPT SELECT * FROM associations WHERE cluster = $1)
ON CONFLICT ON CONSTRAINT associations_pkey DO UPDATE
SET (is_default, qos, default_qos) = (excluded.is_default, excluded.qos, excluded.default_qos);

-- name: parents_to_sync replan
-- The first cluster to give an account a parent wins, until it gives none.
WITH wanted AS (
    SELECT account AS id, min(parent) AS parent FROM unnest($2::integer[], $3::integer[]) w (account, parent)
    WHERE account <> parent GROUP BY 1
)
SELECT id, w.parent, a.name FROM accounts a LEFT JOIN wanted w USING (id)
WHERE a.merged_into IS NULL AND coalesce(a.parent_source, $1::smallint) = $1 AND a.parent IS DISTINCT FROM w.parent
  AND (w.parent IS NOT NULL OR a.parent_source IS NOT NULL)
ORDER BY id;

-- name: note_default_account
UPDATE associations SET is_default = (slurm_account = $3::text) WHERE (cluster, user_id) = ($1::smallint, $2::integer);

-- name: login_on_cluster
SELECT CASE WHEN c.realm IS NULL THEN u.name ELSE left(u.name, -length(c.realm) - 1) END
FROM users u, clusters c WHERE c.id = $1::smallint AND u.id = $2::integer
  AND EXISTS (SELECT FROM associations WHERE (cluster, user_id, slurm_account) = ($1, $2, $3::text));

-- name: declare_provisioning
WITH outdated AS (DELETE FROM provisioning_steps WHERE cluster = $1::smallint)
INSERT INTO provisioning (cluster, mode) VALUES ($1, $2::text)
ON CONFLICT (cluster) DO UPDATE SET mode = excluded.mode, checked_at = NULL, digest = NULL, last_error = NULL;

-- name: provisioning_is_due
-- Slurm is read when the ledger has changed. Else it is read after $2 seconds if something waits, or after $3.
SELECT now.digest, c.tariff, p.digest IS DISTINCT FROM now.digest OR p.last_error IS NOT NULL
    OR p.checked_at NOT BETWEEN now() - interval '1 second' * CASE WHEN EXISTS (
        SELECT FROM provisioning_steps WHERE cluster = c.id) THEN $2::integer ELSE $3::integer END AND now() AS is_due
FROM provisioning p JOIN clusters c ON c.id = p.cluster,
LATERAL (SELECT concat_ws(' ', c.tariff, (SELECT max(id) FROM grants),
    (SELECT sum(hashtextextended(concat_ws(' ', name, state, parent, includes_children, merged_into), id)) FROM accounts),
    (SELECT sum(hashint4extended(user_id, account)) FROM members WHERE cluster = 0)) AS digest) now
WHERE p.cluster = $1::smallint;

-- name: REALMS part
(SELECT coalesce(array_agg(realm), '{}') FROM clusters WHERE realm IS NOT NULL)

-- name: IS_CLOSED part
-- A branch closes with its top.
(a.state = 'closed' OR a.id IN (SELECT below FROM branch_links JOIN accounts top ON top.id = above
                                WHERE ends = 'infinity' AND top.state = 'closed'))

-- name: provision_accounts replan
-- An account was made in allot if an admin made it by name, or gave it members or hours before any cluster knew it.
-- `names` are all that lead to it on a cluster of the realm $1, the present one first.
SELECT a.id, a.parent, IS_CLOSED AS is_closed, a.made_by_manager, n.names,
    a.id IN (SELECT account FROM entries WHERE kind IN ('account_created', 'slurm_account_added'))
    OR CASE WHEN a.id NOT IN (SELECT account FROM members WHERE cluster <> 0)
             AND (a.id IN (SELECT account FROM members)
                  OR a.id IN (SELECT account FROM grants WHERE NOT is_revoked AND coalesce(ends >= current_date, true)))
        THEN NOT EXISTS (SELECT FROM usage_days WHERE account = a.id AND cluster <> 0 OFFSET 0)
             AND NOT EXISTS (SELECT FROM openings WHERE account = a.id) ELSE false END AS made_in_allot
FROM accounts a LEFT JOIN (
    SELECT n.account, jsonb_agg(own ORDER BY lower(n.spelled) <> lower(a.name), own) AS names
    FROM account_names n JOIN accounts a ON a.id = n.account,
         lower(name_on_cluster(n.spelled, $1::text, REALMS) COLLATE "C") own
    WHERE own IS NOT NULL GROUP BY 1
) n ON n.account = a.id
WHERE a.merged_into IS NULL ORDER BY a.name;

-- name: provision_members replan
SELECT m.account, m.user_id, own AS name
FROM members m JOIN users u ON u.id = m.user_id, name_on_cluster(u.name, $1::text, REALMS) own
WHERE m.cluster = 0 AND own IS NOT NULL ORDER BY m.account, own;

-- name: provisioned
SELECT p.slurm_account, p.user_name, p.user_id, a.id AS account, p.stage, p.begun_at, p.parent, p.slurm_id, p.transaction,
    p.max_submit, NOT IS_CLOSED AND (p.user_id = 0 OR EXISTS (
        SELECT FROM members m WHERE (m.account, m.user_id, m.cluster) = (a.id, p.user_id, 0))) AS is_wanted
FROM provisioned p JOIN accounts first ON first.id = p.account JOIN accounts a ON a.id = coalesce(first.merged_into, first.id)
WHERE p.cluster = $1::smallint ORDER BY p.slurm_account, p.user_name;

-- name: provisioned_users
-- With provision = off they count as Slurm's own, since allot will not remove them. $2 is the stage of a lost one.
SELECT slurm_account, user_name FROM provisioned JOIN provisioning USING (cluster)
WHERE cluster = $1::smallint AND mode <> 'off' AND user_id <> 0 AND stage <> $2::smallint;

-- name: save_provisioned
-- A new addition has no $7. Any daemon may finish it, so its time is the database's.
INSERT INTO provisioned (cluster, slurm_account, user_name, user_id, account, stage, begun_at, parent, slurm_id, transaction, max_submit)
VALUES ($1::smallint, $2::text, $3::text, $4::integer, $5::integer, $6::smallint, coalesce($7::timestamptz, now()), $8::text,
    $9::bigint, $10::bigint, $11::bigint)
ON CONFLICT ON CONSTRAINT provisioned_pkey DO UPDATE
SET (user_id, account, stage, begun_at, parent, slurm_id, transaction, max_submit) = (excluded.user_id, excluded.account,
    excluded.stage, excluded.begun_at, excluded.parent, excluded.slurm_id, excluded.transaction, excluded.max_submit);

-- name: forget_provisioned
DELETE FROM provisioned WHERE (cluster, slurm_account, user_name) = ($1::smallint, $2::text, $3::text);

-- name: clear_provisioning_steps
DELETE FROM provisioning_steps WHERE cluster = $1::smallint;

-- name: list_provisioning_steps
INSERT INTO provisioning_steps SELECT $1::smallint, place, account, user_id, slurm_account, parent, status, note
FROM unnest($2::integer[], $3::integer[], $4::text[], $5::text[], $6::text[], $7::text[])
     WITH ORDINALITY s (account, user_id, slurm_account, parent, status, note, place);

-- name: note_provisioning_pass
UPDATE provisioning SET checked_at = now(), digest = $2::text, last_error = $3::text WHERE cluster = $1::smallint;

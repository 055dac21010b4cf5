-- $1 is the account that is merged, and $2 the account that receives it.

-- name: merge_clash replan
-- An opening balance replaces all usage through its day. So it would hide what the other account had used by
-- then, including runs that are imported later.
SELECT other.name AS other, r.name AS resource, o.through, own.name AS account
FROM openings o JOIN accounts own ON own.id = o.account JOIN resources r ON r.id = o.resource
JOIN accounts other ON other.id IN ($1::integer, $2::integer) AND other.id <> o.account
WHERE o.account IN ($1, $2)
  AND NOT EXISTS (SELECT FROM openings p WHERE (p.account, p.resource, p.through) = (other.id, o.resource, o.through))
ORDER BY o.through DESC LIMIT 1;

-- name: merge_place
WITH RECURSIVE down (id, level) AS (
    SELECT $1::integer, 0 UNION ALL
    SELECT a.id, level + 1 FROM down d, LATERAL (SELECT id FROM accounts WHERE parent = d.id OFFSET 0) a
)
SELECT EXISTS (SELECT FROM branch_links WHERE (below, above, ends) = ($2::integer, $1, 'infinity')) AS counts_taker,
    EXISTS (SELECT FROM branch_links WHERE (below, above, ends) = ($1, $2, 'infinity')) AS taker_counts_it,
    branch_top(parent) <> coalesce(branch_top($2), 0) AS leaves_branch,
    (SELECT max(level) FROM down) + (SELECT count(*) FROM account_lineage($2) WHERE $2 NOT IN (SELECT id FROM down)) AS levels
FROM accounts WHERE id = $1;

-- name: merge_budgets
WITH noted AS (INSERT INTO former_budgets SELECT id FROM grants WHERE account = $1::integer ON CONFLICT DO NOTHING)
SELECT * FROM awards WHERE account = $1 AND NOT is_revoked ORDER BY id;

-- name: merge_drop_rights
-- Says whether there were any.
WITH caps AS (DELETE FROM member_caps WHERE account = $1::integer RETURNING 1),
    managers AS (UPDATE members SET role = 'member' WHERE account = $1 AND role = 'manager' RETURNING 1)
SELECT EXISTS (TABLE caps) OR EXISTS (TABLE managers);

-- name: merge_paired_openings
DELETE FROM openings gone USING openings kept
WHERE gone.account = $1::integer AND kept.account = $2::integer AND gone.resource = kept.resource
RETURNING gone.resource, gone.through, gone.amount + kept.amount AS amount, gone.is_debt OR kept.is_debt AS is_debt;

-- name: merge_runs replan
WITH moved AS (UPDATE runs SET account = $2::integer WHERE account = $1::integer RETURNING 1),
    changed AS (UPDATE changed_runs SET account = $2 WHERE account = $1),
    history AS (UPDATE run_history SET account = $2 WHERE account = $1),
    held AS (UPDATE held_runs SET account = $2 WHERE account = $1),
    open AS (UPDATE open_runs SET account = $2 WHERE account = $1)
SELECT count(*) FROM moved;

-- name: merge_pools
WITH old_pools AS (DELETE FROM pools WHERE account = $1::integer RETURNING *)
INSERT INTO pools SELECT $2::integer, resource FROM old_pools ON CONFLICT DO NOTHING;

-- name: merge_awards
WITH awarded AS (UPDATE grants SET account = $2::integer WHERE account = $1::integer),
    opened AS (UPDATE openings SET account = $2 WHERE account = $1)
UPDATE manual_charges SET account = $2 WHERE account = $1;

-- name: merge_people
WITH old_members AS (DELETE FROM members WHERE account = $1::integer RETURNING *),
old_caps AS (DELETE FROM member_caps WHERE account = $1 RETURNING *),
old_places AS (DELETE FROM associations WHERE account = $1 RETURNING *),
new_members AS (
    INSERT INTO members AS m SELECT $2::integer, user_id, role, cluster FROM old_members
    ON CONFLICT (account, user_id, cluster) DO UPDATE SET role = least(m.role, excluded.role)
), new_caps AS (
    INSERT INTO member_caps AS c (account, user_id, resource, amount, is_monthly)
    SELECT $2, user_id, resource, amount, is_monthly FROM old_caps WHERE user_id <> 0
    ON CONFLICT (account, user_id, resource) DO UPDATE SET amount = c.amount + excluded.amount
    WHERE c.is_monthly = excluded.is_monthly
)
INSERT INTO associations SELECT user_id, cluster, slurm_account, $2, is_default, qos, default_qos FROM old_places
ON CONFLICT DO NOTHING;

-- name: merge_limits_and_alerts
WITH limits AS (UPDATE enforced_limits SET account = $2::integer WHERE account = $1::integer),
    events_moved AS (UPDATE events SET account = $2 WHERE account = $1),
    forgotten AS (DELETE FROM pool_alerts WHERE account = $1)
UPDATE enforcement_steps SET account = $2 WHERE account = $1;

-- name: merge_former_parents
-- An account that has ever been above the taker would close a cycle on those days.
WITH RECURSIVE up (id) AS (
    SELECT $2::integer UNION SELECT p.parent FROM up JOIN account_parents p ON p.account = up.id
), dropped AS (
    DELETE FROM former_parents WHERE parent = $1::integer AND account IN (TABLE up)
)
UPDATE former_parents SET parent = $2 WHERE parent = $1 AND account NOT IN (TABLE up);

-- name: merge_children
-- A child that is the taker, or stands above it, moves up: under the taker it would close a cycle.
UPDATE accounts SET revision = revision + 1,
    parent = CASE WHEN id IN (SELECT account_lineage($2::integer)) THEN (SELECT parent FROM accounts WHERE id = $1::integer)
                  ELSE $2 END
WHERE parent = $1;

-- name: merge_particulars
UPDATE accounts a SET revision = a.revision + 1, title = coalesce(a.title, gone.title),
    contact = coalesce(a.contact, gone.contact), outside_id = coalesce(a.outside_id, gone.outside_id),
    includes_children = a.includes_children OR gone.includes_children,
    tags = ARRAY(SELECT DISTINCT unnest(a.tags || gone.tags) ORDER BY 1)
FROM accounts gone WHERE gone.id = $1::integer AND a.id = $2::integer;

-- name: either_has_terms
SELECT EXISTS (SELECT FROM terms WHERE account IN ($1::integer, $2::integer) AND changes ->> 'price_list' IS NOT NULL);

-- name: merge_terms
-- Without them, the next closing would credit all that the merged account was ever invoiced.
UPDATE terms SET account = $2::integer
WHERE account = $1::integer AND NOT EXISTS (SELECT FROM terms WHERE account = $2 AND changes ->> 'price_list' IS NOT NULL);

-- name: merge_names
WITH names AS (UPDATE account_names SET account = $2::integer WHERE account = $1::integer),
    history AS (DELETE FROM former_parents WHERE account = $1)
UPDATE accounts SET merged_into = $2, parent = NULL, includes_children = false, tags = '{}' WHERE $1 IN (id, merged_into);

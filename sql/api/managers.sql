-- The rule for managers: see api/frame/managers.h. $1 holds the accounts of a write. Where there is a $2, it holds for
-- each of them the manager's own account: the highest that she manages at or above it.

-- name: own_accounts replan
-- For the person $2. own_account is null where she does not manage the account.
SELECT a.id, a.name, (SELECT given_on FROM account_roles r WHERE (r.account, r.user_id, r.role) = (a.id, $2::integer, 'manager')
                      ORDER BY depth DESC LIMIT 1) AS own_account
FROM unnest($1::integer[]) WITH ORDINALITY w (id, place) JOIN accounts a USING (id) ORDER BY place;

-- name: bounding_accounts replan
-- Her own accounts, and all others that count, or once counted, these accounts and are not below her own.
SELECT unnest($2::integer[]) UNION
SELECT l.above FROM unnest($1::integer[], $2::integer[]) w (account, own_account) JOIN branch_links l ON l.below = w.account
WHERE NOT EXISTS (SELECT FROM branch_links o WHERE (o.below, o.above, o.ends) = (l.above, w.own_account, 'infinity'));

-- name: LIMITS part
limits AS MATERIALIZED (
    SELECT account, kind, resource, user_id, now.value, last.value AS was
    FROM (SELECT * FROM account_limits WHERE account = ANY($1::integer[])) now
    FULL JOIN (SELECT DISTINCT ON (account, kind, resource, user_id) * FROM limit_settings WHERE account = ANY($1)
               ORDER BY account, kind, resource, user_id, id DESC) last USING (account, kind, resource, user_id)
), changed AS (
    SELECT * FROM limits WHERE value IS DISTINCT FROM was
)

-- name: IS_OWN_SETTING part
(s.set_by = w.own_account
 OR EXISTS (SELECT FROM branch_links WHERE (below, above, ends) = (s.set_by, w.own_account, 'infinity')))

-- name: note_admins_limits replan
WITH LIMITS, forgotten AS (
    DELETE FROM limit_settings WHERE (account, kind, resource, user_id) IN (SELECT account, kind, resource, user_id FROM changed)
)
INSERT INTO limit_settings (account, kind, resource, user_id, set_by, value)
SELECT account, kind, resource, user_id, 0, value FROM changed WHERE value IS NOT NULL;

-- name: note_managers_limits replan
WITH LIMITS, own AS (
    SELECT * FROM changed JOIN unnest($1::integer[], $2::integer[]) w (account, own_account) USING (account)
), replaced AS (
    DELETE FROM limit_settings s USING own w
    WHERE (s.account, s.kind, s.resource, s.user_id) = (w.account, w.kind, w.resource, w.user_id) AND IS_OWN_SETTING
)
INSERT INTO limit_settings (account, kind, resource, user_id, set_by, value)
SELECT account, kind, resource, user_id, own_account, value FROM own;

-- name: first_forbidden_change replan
-- $3 is today. `bound` is the value as it was last set above her.
WITH LIMITS, judged AS MATERIALIZED (
    SELECT l.*, w.own_account, l.value IS DISTINCT FROM l.was AS is_changed,
        (SELECT s.value FROM limit_settings s
         WHERE (s.account, s.kind, s.resource, s.user_id) = (l.account, l.kind, l.resource, l.user_id) AND NOT IS_OWN_SETTING
         ORDER BY id DESC LIMIT 1) AS bound
    FROM limits l JOIN unnest($1::integer[], $2::integer[]) w (account, own_account) USING (account)
), budgets AS (
    SELECT * FROM judged WHERE kind = 'budget' AND is_changed
), grants_above AS (
    SELECT b.account, b.resource, g.starts, coalesce(g.ends, 'infinity') AS ends
    FROM budgets b JOIN branch_links l ON l.below = b.account AND l.ends = 'infinity'
    JOIN grants g ON (g.account, g.resource) = (l.above, b.resource) AND NOT g.is_revoked
), forbidden (place, rule, account, kind, resource, user_id) AS (
    SELECT 1, 'own_account', account, kind, resource, 0 FROM judged
    WHERE is_changed AND account = own_account AND kind IN ('state', 'budget')
    UNION ALL
    SELECT 2, 'unbounded_grant', account, kind, resource, 0 FROM budgets b
    WHERE (account, resource) NOT IN (SELECT account, resource FROM grants_above) OR EXISTS (
        SELECT FROM grants g WHERE (g.account, g.resource) = (b.account, b.resource) AND NOT g.is_revoked
          AND b.value -> g.id::text IS DISTINCT FROM b.was -> g.id::text
          AND NOT EXISTS (SELECT FROM grants_above a WHERE (a.account, a.resource) = (b.account, b.resource)
                            AND a.starts <= greatest(g.starts, $3::date) AND a.ends >= g.starts))
    UNION ALL
    -- A user with no cap of their own has the default, `d`.
    SELECT 3, 'set_above', j.account, j.kind, j.resource, j.user_id
    FROM judged j LEFT JOIN (SELECT * FROM judged WHERE kind = 'cap' AND user_id = 0) d USING (account, kind, resource)
    WHERE (j.is_changed OR d.is_changed) AND (j.kind <> 'manager' OR j.account = j.own_account)
      AND limit_is_looser(j.kind, coalesce(j.value, d.value), coalesce(j.bound, d.bound))
      AND limit_is_looser(j.kind, coalesce(j.value, d.value), coalesce(j.was, d.was))
    UNION ALL
    -- A cap counts from the first day of the pool's period, which a budget sets.
    SELECT 4, 'restarts_cap', account, kind, resource, 0 FROM budgets b
    WHERE jsonb_path_query_array(value, '$.*.terms') IS DISTINCT FROM jsonb_path_query_array(was, '$.*.terms')
      AND EXISTS (SELECT FROM judged c WHERE (c.account, c.kind, c.resource) = (b.account, 'cap', b.resource)
                    AND c.bound -> 'is_monthly' = 'false')
      AND EXISTS (SELECT FROM grants g JOIN grants_above a USING (account, resource)
                  WHERE (g.account, g.resource) = (b.account, b.resource) AND NOT g.is_revoked
                    AND g.starts > a.starts AND g.starts <= a.ends)
)
SELECT rule, kind, (SELECT name FROM accounts WHERE id = account) AS account,
    (SELECT name FROM resources WHERE id = resource) AS resource, (SELECT name FROM users WHERE id = user_id) AS user
FROM forbidden ORDER BY place, user_id LIMIT 1;

-- name: accounts_below
SELECT below FROM branch_links WHERE above = $1::integer AND ends = 'infinity';

-- name: has_accounts_below
SELECT EXISTS (SELECT FROM branch_links WHERE above = $1::integer)::integer;

-- name: delegate_limits replan
-- Gives the account $2 all that was set above it on the accounts $1. Counts the budgets, caps and stops.
WITH given AS (
    UPDATE limit_settings s SET set_by = w.own_account FROM (SELECT $2::integer AS own_account) w
    WHERE account = ANY($1::integer[]) AND NOT IS_OWN_SETTING RETURNING s.*
)
SELECT count(DISTINCT (account, kind, resource, user_id)) FROM given
WHERE kind <> 'manager' AND value IS NOT NULL AND value ->> 'state' IS DISTINCT FROM 'open';

-- name: sub_account_facts
-- Of the parent $1, and the folded name $2.
SELECT state, branch_top(id) IS NOT NULL AS in_branch, (SELECT count(*) FROM accounts WHERE parent = a.id) AS children,
    EXISTS (SELECT FROM account_names WHERE folded = $2::text) AS is_taken
FROM accounts a WHERE id = $1::integer;

-- name: mark_made_by_manager
UPDATE accounts SET made_by_manager = true WHERE id = $1::integer;

-- name: managed_payers_of_job replan
-- $1 is the caller's scope.
SELECT DISTINCT account FROM runs
WHERE cluster = $2::smallint AND CASE WHEN $4::bigint IS NULL THEN is_of_job(job, other_job, $3::bigint) ELSE (job, key_time) = ($3, $4) END
  AND sees_work($1::scope, account, NULL);

-- name: cluster_policies
SELECT name, policy FROM clusters ORDER BY name;

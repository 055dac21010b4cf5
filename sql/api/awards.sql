-- name: find_resource
-- The last column is null where a tariff charges it, and else names those that tariffs do charge.
SELECT r.id,
    CASE WHEN NOT EXISTS (SELECT FROM clusters WHERE r.id = ANY(resources)) THEN
        (SELECT coalesce(string_agg(name, ', ' ORDER BY name), 'nothing yet') FROM resources o
         WHERE EXISTS (SELECT FROM clusters WHERE o.id = ANY(resources))) END
FROM (SELECT) one LEFT JOIN resources r ON r.name = $1::text;

-- name: pools_of_new_accounts replan
-- Of some pools, those whose account this transaction made. The last column is the account that pays the jobs of
-- that name, if Slurm's associations show the same one on every cluster that charges the resource.
SELECT new.name, new.resource,
    CASE WHEN count(DISTINCT a.account) = 1 AND min(a.account) <> new.id
              AND array_agg(a.cluster) @> ARRAY(SELECT id FROM clusters WHERE new.resource = ANY(resources))
         THEN min(payer.name) END AS payer_in_slurm
FROM (SELECT DISTINCT id, name, resource FROM unnest($1::integer[], $2::smallint[]) pool (id, resource)
      JOIN accounts made USING (id) WHERE made.xmin = pg_current_xact_id()::xid) new
LEFT JOIN associations a ON lower(a.slurm_account) = lower(new.name)
LEFT JOIN accounts payer ON payer.id = a.account
GROUP BY new.id, new.name, new.resource ORDER BY new.name;

-- name: charging_clusters
SELECT name, resource FROM clusters, unnest(resources) resource ORDER BY name;

-- name: sees_grant
SELECT id FROM grants WHERE sees_account($1::scope, account) AND id = $2::bigint;

-- name: list_grants replan
SELECT *, id AS _key FROM awards
WHERE sees_account($1::scope, account)
  AND ($2::text IS NULL OR account = (SELECT account FROM account_names WHERE folded = $2))
  AND ($3::text IS NULL OR resource_name = $3)
  AND ($4::date IS NULL OR $4 BETWEEN starts AND coalesce(ends, 'infinity'))
  AND ($5::text IS NULL OR reference = $5)
  AND ($6::boolean OR NOT is_revoked)
  AND ($7::bigint IS NULL OR id > $7)
ORDER BY id LIMIT $8::integer;

-- name: renewal replan
-- A pool's award is its largest live grant, with any others of the same dates. Top-ups and transfers are not.
-- It goes account by account, so that a page reads only its own.
SELECT a.id AS _account, starts - 1 AS _day_before, ends AS _ends, a.name AS account, resource_name AS resource,
    CASE WHEN total_rate IS NULL THEN round(total * $4::integer / 100) END AS amount,
    round(total_rate * $4 / 100) AS rate, ends + 1 AS starts,
    (ends + 1 + age((ends + 1)::timestamp, starts))::date - 1 AS ends,
    carry_debt, CASE slice_months WHEN 1 THEN 'month' WHEN 3 THEN 'quarter' END AS slices,
    nullif(slice_carry, 0) AS carry, nullif(slice_borrow, 0) AS borrow,
    CASE WHEN has_equal_slices THEN 'equal' END AS split, a.title,
    (SELECT (SELECT name FROM accounts WHERE id = above) FROM branch_links
     WHERE (below, depth, ends) = (a.id, 1, 'infinity') AND sees_account($1, above)) AS draws_on,
    jsonb_build_array(a.name, resource_name) AS _key
FROM (SELECT id, name, title FROM accounts
      WHERE sees_account($1::scope, id) AND state <> 'closed' AND ($5::jsonb IS NULL OR name >= $5->>0)
      ORDER BY name OFFSET 0) a, LATERAL (
    SELECT DISTINCT ON (resource) *, sum(amount + transferred) OVER alike AS total,
        CASE WHEN bool_and(rate IS NOT NULL) OVER alike THEN sum(rate) OVER alike END AS total_rate
    FROM awards
    WHERE account = a.id AND $2::date BETWEEN starts AND ends AND NOT is_revoked AND source IS NULL
      AND ($3::text IS NULL OR resource_name = $3)
    WINDOW alike AS (PARTITION BY resource, starts, ends)
    ORDER BY resource, amount + transferred DESC, ends DESC, id) m
WHERE ($5 IS NULL OR (a.name, resource_name) > ($5->>0, $5->>1)) AND NOT EXISTS (
    SELECT FROM grants n WHERE (n.account, n.resource, n.starts) = (a.id, m.resource, m.ends + 1)
      AND NOT n.is_revoked OFFSET 0)
ORDER BY a.name, resource_name LIMIT $6::integer;

-- name: sheet_parents replan
-- The rows $1 of a sheet put the accounts $2 below $3. Gives those that the tree does not follow yet.
WITH wanted AS (
    SELECT min(number) AS number, account, parent FROM unnest($1::integer[], $2::integer[], $3::integer[]) w (number, account, parent)
    GROUP BY 2, 3
)
SELECT * FROM (
    SELECT w.*, a.name, p.name AS parent_name, a.parent IS NULL AS lacks_parent,
        (SELECT name FROM accounts WHERE id = (SELECT nullif(coalesce(a.parent, first), w.parent))) AS other_parent,
        place = 1 AND branch_top(p.id) IS NULL AS begins_branch
    FROM (SELECT *, first_value(parent) OVER (PARTITION BY account ORDER BY number) AS first,
              row_number() OVER (PARTITION BY parent ORDER BY number) AS place FROM wanted) w
    JOIN accounts a ON a.id = w.account JOIN accounts p ON p.id = w.parent
) r WHERE lacks_parent OR begins_branch OR other_parent IS NOT NULL ORDER BY number;

-- name: sheet_budgets replan
-- For each of these pools, whether one above it is among them.
WITH listed AS (SELECT * FROM unnest($1::integer[], $2::smallint[]) WITH ORDINALITY w (account, resource, place))
SELECT (account, resource) IN (SELECT l.below, a.resource FROM listed a JOIN branch_links l ON (l.above, l.ends) = (a.account, 'infinity'))
FROM listed ORDER BY place;

-- name: report_accounts replan
-- Each account with the groups that it counts in. A parent counts itself and all below it.
WITH RECURSIVE above (id, ancestor) AS (
    SELECT id, id FROM accounts WHERE $2::text = 'parent'
      AND id IN (SELECT parent FROM accounts)
    UNION SELECT a.id, a.parent FROM accounts a WHERE $2 = 'parent' AND a.parent IS NOT NULL
    UNION SELECT b.id, a.parent FROM above b JOIN accounts a ON a.id = b.ancestor WHERE a.parent IS NOT NULL
), parents AS (
    SELECT b.id, array_agg(p.name) AS names FROM above b JOIN accounts p ON p.id = b.ancestor
    WHERE sees_account($1::scope, p.id) GROUP BY b.id
)
SELECT a.id, a.version,
    to_jsonb(coalesce(CASE $2 WHEN 'parent' THEN parents.names WHEN 'tag' THEN nullif(a.tags, '{}') ELSE ARRAY[a.name] END,
                      '{NULL}')), a.state = 'closed'
FROM accounts a LEFT JOIN parents USING (id)
WHERE sees_account($1::scope, a.id) AND EXISTS (SELECT FROM pools WHERE account = a.id) ORDER BY a.name;

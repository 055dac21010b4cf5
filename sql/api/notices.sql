-- name: closed_accounts replan
-- In words; null where there are none.
SELECT short_list(array_agg(name || ' is ' || state ORDER BY name))
FROM accounts WHERE id = ANY($1::integer[]) AND state <> 'open';

-- name: identical_grant
-- By the amount first given, before any transfer. Two references mean two awards.
SELECT other.id FROM awards g JOIN awards other ON (other.account, other.resource) = (g.account, g.resource)
WHERE g.id = $1::bigint AND other.id <> g.id AND NOT other.is_revoked
  AND (other.amount + other.transferred, other.starts, other.ends) IS NOT DISTINCT FROM (g.amount, g.starts, g.ends)
  AND coalesce(other.reference = g.reference, true)
ORDER BY other.id DESC LIMIT 1;

-- name: enters_branch
-- Whether the grant $1 is no budget, while those of the account $2 are.
SELECT FROM grants g WHERE id = $1::bigint
  AND NOT EXISTS (SELECT FROM branch_links WHERE (below, ends) = (g.account, 'infinity'))
  AND EXISTS (SELECT FROM branch_links WHERE (below, ends) = ($2::integer, 'infinity'));

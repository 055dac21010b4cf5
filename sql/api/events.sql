-- name: list_events replan
-- $8 says whether the caller may see how delivery goes. A non_member event names someone's work, but has no _user:
-- that person is not mailed. A monthly summary names every member's.
SELECT e.*,
    CASE WHEN $8::boolean THEN (SELECT count(*) FROM outbox WHERE event = e.id) END AS undelivered,
    CASE WHEN $8 THEN (SELECT string_agg(coalesce(nullif(address, ''), 'webhook') || ': ' || last_error, '; ' ORDER BY address)
                       FROM outbox WHERE event = e.id) END AS delivery_error,
    e.id AS _key
FROM told_events e
WHERE sees_account($1::scope, e._account)
  AND ((e._user IS NULL AND e.kind NOT IN ('non_member', 'monthly_summary')) OR sees_work($1::scope, e._account, e._user))
  AND e.id > greatest($2::bigint, $4::bigint, 0)
  AND ($5::text IS NULL OR e._account = (SELECT account FROM account_names WHERE folded = $5))
  AND ($6::text IS NULL OR e.kind = $6)
  AND ($7::date IS NULL OR e.at >= (SELECT $7::timestamp AT TIME ZONE timezone FROM ledger))
ORDER BY e.id LIMIT $3::integer;

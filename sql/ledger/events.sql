-- name: add_event
-- $8 says whether it goes to the webhook and $9 by mail; $10 holds the admins' addresses. A contact is free text.
WITH event AS (
    INSERT INTO events (kind, account, resource, cluster, summary, message, detail, user_id)
    VALUES ($1::text, $2::integer, $3::smallint, $4::smallint, $5::text, $6::text, $7::jsonb, $11::integer) RETURNING id
), people (text) AS (
    SELECT contact FROM accounts WHERE id = $2
    UNION ALL SELECT u.email FROM members m JOIN users u ON u.id = m.user_id WHERE m.account = $2 AND m.role = 'manager'
    UNION ALL SELECT email FROM users WHERE id = $11
    UNION ALL SELECT $10::text
), addresses AS (
    SELECT '' AS address WHERE $8::boolean
    UNION ALL SELECT min(found[1]) FROM people, regexp_matches(text, '([[:alnum:]_][[:alnum:]._%+''=-]*@[[:alnum:].-]*[[:alnum:]])', 'g') found
    WHERE $9::boolean AND length(found[1]) <= 254 GROUP BY lower(found[1])
)
INSERT INTO outbox (event, address) SELECT id, address FROM event, addresses;

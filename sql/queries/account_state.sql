-- name: account_states
-- One statement, so that the version and the facts are of the same moment. Lists are numbers in text, which
-- costs far less than a row for each; days count from 1970. OFFSET 0 keeps each look-up on its index, whatever
-- size the tables had when this was planned. The sub-selects hide the arrays' length, or it would be planned anew
-- for each call, which takes three times as long as running it.
SELECT w.place, a.version, a.name, a.held, a.merged_into IS NOT NULL, p.resource, r.name, r.unit,
    (SELECT string_agg(concat_ws(' ', g.id, g.amount, g.starts - date '1970-01-01',
                                 coalesce(g.ends - date '1970-01-01', -1), g.carry_debt::integer,
                                 (g.rate IS NOT NULL)::integer, g.slice_months, g.slice_carry, g.slice_borrow), ' ')
     FROM grants g WHERE (g.account, g.resource) = (p.account, p.resource) AND NOT g.is_revoked),
    concat(o.through - date '1970-01-01', ' ', o.amount, ' ', array_to_string(ARRAY(
        SELECT concat(d.day - date '1970-01-01', ' ', d.charged - d.refunded) FROM pool_days d
        WHERE (d.account, d.resource) = (p.account, p.resource) AND d.day > coalesce(o.through, '-infinity')
        ORDER BY d.day), ' ')),
    (SELECT string_agg(concat_ws(' ', j.start_at, j.seconds, j.amounts[array_position(j.resources, p.resource)]), ' ')
     FROM open_runs j WHERE j.account = p.account AND p.resource = ANY(j.resources))
FROM unnest((SELECT $1::integer[]), (SELECT $2::integer[])) w (id, place)
CROSS JOIN LATERAL (SELECT version, name, merged_into, (SELECT count(*) FROM held_runs h WHERE h.account = w.id) AS held
                    FROM accounts WHERE id = w.id OFFSET 0) a
LEFT JOIN LATERAL (SELECT * FROM pools WHERE account = w.id OFFSET 0) p ON true
LEFT JOIN LATERAL (SELECT * FROM resources WHERE id = p.resource OFFSET 0) r ON true
LEFT JOIN LATERAL (SELECT * FROM openings WHERE (account, resource) = (p.account, p.resource) OFFSET 0) o ON true
ORDER BY r.name;

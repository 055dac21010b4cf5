-- name: account_states
-- One statement, so that the version and the facts are of the same moment. Lists are numbers in text, which
-- costs far less than a row for each; days count from 1970. OFFSET 0 keeps each look-up on its index, whatever
-- size the tables had when this was planned. The sub-selects hide the arrays' length, or it would be planned anew
-- for each call, which takes three times as long as running it.
-- A month that begins before by_day_from stands as one sum on its first day, unless a grant, a slice or the
-- opening balance begins or ends inside it: all its days draw on the same slices, so the amounts come out alike.
SELECT w.place, a.version, a.name, a.held, a.merged_into IS NOT NULL, p.resource, r.name, r.unit,
    g.list,
    concat(o.through - date '1970-01-01', ' ', o.amount, ' ', array_to_string(ARRAY(
        SELECT CASE WHEN m.day < least(w.by_day_from, g.sliced_from) AND m.day > coalesce(o.through, '-infinity')
                         AND m.day <> ALL(coalesce(g.divided, '{}'))
            THEN concat(m.day - date '1970-01-01', ' ', m.charged - m.refunded)
            ELSE array_to_string(ARRAY(
                SELECT concat(d.day - date '1970-01-01', ' ', d.charged - d.refunded) FROM pool_days d
                WHERE (d.account, d.resource) = (m.account, m.resource) AND d.day >= greatest(m.day, o.through + 1)
                  AND d.day < period_of('month', m.day + 31)
                ORDER BY d.day), ' ') END
        FROM pool_months m WHERE (m.account, m.resource) = (p.account, p.resource) AND m.day <= (SELECT $4::date)
        ORDER BY m.day), ' ')),
    (SELECT string_agg(concat_ws(' ', j.start_at, j.seconds, j.amounts[array_position(j.resources, p.resource)]), ' ')
     FROM open_runs j WHERE j.account = p.account AND p.resource = ANY(j.resources)),
    (SELECT day FROM pool_days d WHERE (d.account, d.resource) = (p.account, p.resource) AND day <= (SELECT $4::date)
     ORDER BY day DESC LIMIT 1)
FROM unnest((SELECT $1::integer[]), (SELECT $2::integer[]), (SELECT $3::date[])) w (id, place, by_day_from)
CROSS JOIN LATERAL (SELECT version, name, merged_into, (SELECT count(*) FROM held_runs h WHERE h.account = w.id) AS held
                    FROM accounts WHERE id = w.id OFFSET 0) a
LEFT JOIN LATERAL (SELECT * FROM pools WHERE account = w.id OFFSET 0) p ON true
LEFT JOIN LATERAL (SELECT * FROM resources WHERE id = p.resource OFFSET 0) r ON true
LEFT JOIN LATERAL (SELECT * FROM openings WHERE (account, resource) = (p.account, p.resource) OFFSET 0) o ON true
CROSS JOIN LATERAL (
    SELECT string_agg(concat_ws(' ', id, amount, starts - date '1970-01-01', coalesce(ends - date '1970-01-01', -1),
                                carry_debt::integer, (rate IS NOT NULL)::integer, slice_months, slice_carry,
                                slice_borrow, CASE WHEN slice_months = 0 THEN '0' ELSE (
                                    SELECT concat_ws(' ', count(*), string_agg(
                                        concat(t.day - date '1970-01-01', ' ', t.amount), ' ' ORDER BY t.entry))
                                    FROM transfers t WHERE t.source = grants.id) END), ' ') AS list,
        array_agg(period_of('month', starts)) FILTER (WHERE starts <> period_of('month', starts))
            || array_agg(period_of('month', ends)) FILTER (WHERE ends >= period_of('month', ends + 1)) AS divided,
        min(period_of('month', starts)) FILTER (WHERE slice_months > 0 AND starts <> period_of('month', starts))
            AS sliced_from
    FROM grants WHERE (account, resource) = (p.account, p.resource) AND NOT is_revoked) g
ORDER BY r.name;

-- name: accounts_before
SELECT id, version FROM accounts WHERE id < $1::integer AND merged_into IS NULL ORDER BY id DESC LIMIT 1000;

-- name: touch_account
UPDATE accounts SET (former_version, version) = (version, next_version(version)) WHERE id = $1::integer
RETURNING id, former_version, version;

-- name: list_entries replan
-- An entry may concern any member, so it takes a manager to see it. Its detail may name other accounts.
-- `d` is the entry that is described: for an undo, the one that it undoes.
-- `corrections` jumps from one entry to the next, so its time does not depend on how many runs each one changed.
WITH RECURSIVE
asked AS (SELECT id FROM account_names JOIN accounts ON account IN (id, merged_into) WHERE folded = $5::text),
corrections (account, entry) AS (
    SELECT id, 0::bigint FROM (TABLE asked UNION SELECT unnest(($1::scope).managed)) wanted
    UNION ALL
    SELECT account, (SELECT min(entry) FROM run_history h WHERE h.account = c.account AND h.entry > c.entry)
    FROM corrections c WHERE entry IS NOT NULL
),
asked_corrections AS (SELECT entry FROM corrections WHERE entry > 0 AND account IN (TABLE asked)),
seen_corrections AS (SELECT entry FROM corrections WHERE entry > 0 AND account = ANY(($1::scope).managed))
SELECT e.id, e.at, e.kind, CASE WHEN sees.own THEN a.name END AS account,
    (SELECT name FROM resources WHERE id = e.resource) AS resource, e.reason,
    (SELECT name FROM tokens WHERE id = e.token_id) AS token, (SELECT name FROM users WHERE id = e.user_id) AS user,
    e.undoes, (SELECT id FROM entries WHERE undoes = e.id) AS undone_by,
    CASE WHEN sees.whole THEN e.detail END AS detail,
    to_char(e.at AT TIME ZONE (SELECT timezone FROM ledger), 'YYYY-MM-DD HH24:MI') AS local_time,
    CASE WHEN e.undoes IS NOT NULL THEN d.kind END AS undone_kind, (e.detail ->> 'part_of')::bigint AS part_of,
    (d.detail ->> 'grant')::bigint AS grant,
    CASE WHEN d.kind = 'cap' AND d.detail -> 'user_id' = '0' THEN '*'
         ELSE (SELECT name FROM users WHERE id = (d.detail ->> 'user_id')::integer) END AS member,
    CASE WHEN sees.whole THEN CASE d.kind
        WHEN 'transfer' THEN (SELECT detail ->> 'account' FROM entries
                              WHERE id > d.id AND detail -> 'part_of' = to_jsonb(d.id) ORDER BY id LIMIT 1)
        WHEN 'transfer_in' THEN (SELECT detail ->> 'account' FROM entries WHERE id = (d.detail ->> 'part_of')::bigint)
        WHEN 'rename' THEN d.detail ->> 'was'
        WHEN 'merge' THEN d.detail ->> 'merged' END END AS other_account,
    CASE WHEN NOT sees.own THEN '[]'
         WHEN d.detail ? 'amount' THEN jsonb_build_array(jsonb_build_object(
             'resource', (SELECT name FROM resources WHERE id = d.resource),
             'amount', CASE WHEN d.kind <> 'transfer' THEN d.detail ->> 'amount' ELSE
                 trim_scale((d.detail #>> '{before,amount}')::numeric - (d.detail ->> 'amount')::numeric)::text END))
         WHEN sees.whole OR d.kind = 'refund' THEN coalesce(d.detail -> 'totals', '[]') ELSE '[]' END AS amounts,
    (SELECT coalesce(jsonb_agg(jsonb_build_object('field', key, 'to', d.detail -> key) || CASE WHEN d.detail ? 'before'
                THEN jsonb_build_object('from', d.detail -> 'before' -> key) ELSE '{}' END ORDER BY key), '[]')
     FROM jsonb_object_keys(d.detail || coalesce(d.detail -> 'before', '{}')) key
     WHERE d.kind IN ('price', 'terms', 'closing', 'amend', 'account', 'account_created', 'member', 'cap')
       AND key NOT IN ('before', 'earlier_parents', 'grant', 'part_of', 'user_id') AND (key <> 'resource' OR d.kind = 'amend')
       AND (sees.whole OR key NOT IN ('account', 'parent'))
       AND (key = 'contact' OR d.detail -> key IS DISTINCT FROM d.detail -> 'before' -> key)) AS changes,
    CASE WHEN NOT sees.whole THEN NULL WHEN d.detail ? 'runs' THEN (d.detail ->> 'runs')::bigint
         WHEN d.kind IN ('accept', 'dismiss') THEN nullif((SELECT count(*) FROM run_history WHERE entry = d.id), 0)
    END AS runs,
    CASE WHEN d.kind IN ('refund', 'move', 'accept', 'dismiss', 'reprice') THEN d.id END AS _correction, e.id AS _key
FROM entries e LEFT JOIN accounts a ON a.id = e.account,
    LATERAL (SELECT * FROM entries WHERE id = coalesce(e.undoes, e.id) LIMIT 1) d,
    LATERAL (SELECT ($1::scope).managed IS NULL AS whole,
                 coalesce(sees_work($1::scope, coalesce(a.merged_into, a.id), NULL), false) AS own) sees
WHERE (sees.own OR coalesce(e.undoes, e.id) IN (TABLE seen_corrections))
  AND ($2::bigint IS NULL OR e.id < $2) AND ($4::bigint IS NULL OR e.id = $4)
  AND ($5 IS NULL OR e.account = ANY(ARRAY(TABLE asked)) OR e.id = ANY(ARRAY(TABLE asked_corrections))
       OR e.undoes = ANY(ARRAY(TABLE asked_corrections)))
  AND ($5 IS NULL OR sees.whole OR ARRAY(TABLE asked) && ($1::scope).managed)
  AND ($6::text IS NULL OR e.resource = (SELECT id FROM resources WHERE name = $6))
  AND ($7::text IS NULL OR e.kind = $7)
  AND ($8::date IS NULL OR e.at >= (SELECT $8::timestamp AT TIME ZONE timezone FROM ledger))
  AND ($9::date IS NULL OR e.at < (SELECT ($9 + 1)::timestamp AT TIME ZONE timezone FROM ledger))
ORDER BY e.id DESC LIMIT $3::integer;

-- name: runs_of_entry replan
-- The first $3 of the runs that an entry changed, each with the account that paid before. Dismissing a change
-- leaves the run as it was, so there the entry itself names the run.
SELECT least(h.job, h.other_job) AS _job, h.flags AS _flags,
    format('%s.%s.%s', h.cluster, h.job, h.key_time) AS id, (SELECT name FROM clusters WHERE id = h.cluster) AS cluster,
    h.name, (SELECT name FROM accounts WHERE id = h.account) AS account,
    (SELECT name FROM users WHERE id = h.user_id) AS "user", to_timestamp(h.end_at) AS "end",
    h.marks & MARK_HELD <> 0 AS held
FROM (
    (SELECT cluster, job, key_time, other_job, flags, name, account, user_id, end_at, marks FROM run_history
     WHERE entry = $2::bigint AND sees_work($1::scope, account, NULL) ORDER BY 1, 2, 3 LIMIT $3::integer)
    UNION ALL
    SELECT cluster, job, key_time, other_job, flags, name, r.account, r.user_id, end_at, marks
    FROM entries e, string_to_array(e.detail ->> 'run', '.') parts, runs r
    WHERE e.id = $2 AND e.kind = 'dismiss' AND NOT EXISTS (SELECT FROM run_history WHERE entry = $2)
      AND (cluster, job, key_time) = (parts[1]::smallint, parts[2]::bigint, parts[3]::bigint)
      AND sees_work($1::scope, r.account, NULL)
) h ORDER BY h.cluster, h.job, h.key_time;

-- name: lock_entry
SELECT FROM entries WHERE id = $1::bigint FOR UPDATE;

-- name: entry_to_undo
SELECT kind, account, user_id, detail ->> 'parent' AS parent, detail ->> 'part_of' AS part_of,
    (SELECT id FROM entries u WHERE u.undoes = e.id) AS undone_by
FROM entries e WHERE id = $1::bigint;

-- name: setting_to_undo
-- Of an entry that set a member's role or cap, or an account's state: the value before it, whether the entry recorded
-- that, and whether the value that it set still holds.
SELECT u.id AS user_id, r.id AS resource, setting.was, e.kind NOT IN ('member', 'cap') OR e.detail ? 'before' AS is_known,
    e.detail #> '{before,per}' IS NOT NULL AS was_monthly,
    setting.unchanged AND a.merged_into IS NULL AND u.erased_at IS NULL AS is_current
FROM entries e JOIN accounts a ON a.id = e.account LEFT JOIN users u ON u.id = (e.detail ->> 'user_id')::integer
LEFT JOIN resources r ON r.name = e.detail ->> 'resource'
LEFT JOIN members m ON (m.account, m.user_id, m.cluster) = (a.id, u.id, 0)
LEFT JOIN member_caps c ON (c.account, c.user_id, c.resource) = (a.id, coalesce(u.id, 0), r.id)
JOIN LATERAL (VALUES
    ('{member}'::text[], e.detail #>> '{before,role}', m.role IS NOT DISTINCT FROM e.detail ->> 'role'),
    ('{member_removal}', e.detail ->> 'role', m.role IS NULL),
    ('{cap}', e.detail #>> '{before,cap}', round(c.amount / 3600000, 6) IS NOT DISTINCT FROM (e.detail ->> 'cap')::numeric
                                          AND coalesce(c.is_monthly, false) = (e.detail ? 'per')),
    ('{suspend,close,reopen}', e.detail ->> 'was', a.state = e.detail ->> 'state')
) setting (kinds, was, unchanged) ON e.kind = ANY(setting.kinds)
WHERE e.id = $1::bigint;

-- name: account_change_to_undo
-- `later` is the last entry that must be undone first. After a change of the tree, that includes all that could have
-- given the accounts below a budget, which the undo would turn into real hours.
SELECT e.detail, a.merged_into IS NULL AND (NOT e.detail ? 'parent' OR a.parent IS NOT DISTINCT FROM
        (SELECT account FROM account_names WHERE folded = $2::text)) AS is_current,
    e.detail ? 'before' AND e.detail #> '{before,contact}' IS DISTINCT FROM 'true'
        AND (e.detail ? 'earlier_parents' OR NOT e.detail ?| '{parent,parent_follows_slurm}') AS is_known,
    (SELECT max(l.id) FROM entries l
     WHERE l.id > e.id AND NOT EXISTS (SELECT FROM entries u WHERE u.undoes = l.id)
       AND (l.account = a.id AND l.kind IN ('account', 'merge')
            OR e.detail ?| '{parent,includes_children}' AND l.account IN (SELECT subtree(a.id))
               AND (l.kind IN ('grant', 'amend', 'revoke', 'transfer', 'transfer_in', 'merge')
                    OR l.kind = 'account' AND l.detail ?| '{parent,includes_children}'))) AS later
FROM entries e JOIN accounts a ON a.id = e.account WHERE e.id = $1::bigint;

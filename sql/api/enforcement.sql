-- name: list_enforcement
SELECT c.name AS cluster, e.mode, e.is_paused AS paused, e.is_backfilling AS backfilling,
    (SELECT count(*) FROM enforced_limits l WHERE l.cluster = c.id) AS limits,
    (SELECT count(DISTINCT account_name) FROM enforcement_steps s WHERE s.cluster = c.id AND status = 'unconfirmed')
        AS unconfirmed,
    to_jsonb(ARRAY(SELECT jsonb_build_object('slurm_account', set_on, 'limits', limits) FROM minute_limits m
                   WHERE m.cluster = c.id AND slurm_account = set_on ORDER BY set_on)) AS grp_tres_mins,
    e.checked_at, e.pass_ms, p.problem AS last_error, c.name AS _key
FROM enforcement e JOIN clusters c ON c.id = e.cluster JOIN enforcement_problems p USING (cluster)
WHERE (c.is_configured OR p.problem IS NOT NULL)
  AND ($1::text IS NULL OR c.name > $1) AND ($3::smallint IS NULL OR c.id = $3) ORDER BY c.name LIMIT $2::integer;

-- name: list_steps
SELECT c.name AS cluster, coalesce(a.name, s.account_name) AS account, r.name AS resource, u.name AS user, s.wanted,
    s.status, s.is_hook AS hook, s.slurm_account, s.partition, s.limit_name AS limit, s.actual, s.replaced, s.shares,
    s.cause, s.reason, s.note, s.cluster::bigint << 32 | s.place AS _key
FROM enforcement_steps s JOIN clusters c ON c.id = s.cluster LEFT JOIN accounts a ON a.id = s.account
LEFT JOIN resources r ON r.id = s.resource LEFT JOIN users u ON u.id = s.user_id
WHERE (c.is_configured OR (s.status IN ('in_force', 'no_effect', 'to_restore')
                           AND EXISTS (SELECT FROM enforced_limits WHERE cluster = c.id)))
  AND ($1::bigint IS NULL OR s.cluster::bigint << 32 | s.place > $1) AND ($3::smallint IS NULL OR c.id = $3)
  AND ($4::text IS NULL OR s.account = (SELECT account FROM account_names WHERE folded = $4))
ORDER BY s.cluster, s.place LIMIT $2::integer;

-- name: pause_enforcement
UPDATE enforcement SET is_paused = mode = 'on', confirmed = '{}' WHERE cluster = $1::smallint
RETURNING mode <> 'off' OR EXISTS (SELECT FROM enforced_limits WHERE cluster = $1::smallint),
    (SELECT is_configured FROM clusters WHERE id = $1::smallint);

-- name: confirm_enforcement
WITH waiting AS (
    SELECT ARRAY(SELECT DISTINCT account_name FROM enforcement_steps
                 WHERE cluster = $1::smallint AND status = 'unconfirmed' ORDER BY 1) AS names
)
UPDATE enforcement e SET is_paused = false, confirmed = e.confirmed || waiting.names
FROM waiting, enforcement before WHERE e.cluster = $1::smallint AND before.cluster = e.cluster AND e.mode = 'on'
RETURNING $2::text AS cluster, to_jsonb(waiting.names) AS confirmed, before.is_paused AS resumed,
    pg_notify('allot_tasks', '') AS _woken;

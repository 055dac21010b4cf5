-- name: take_delivery
-- The one that is most overdue, of the webhook's ($1) or the mail's. Nobody else takes it for $2 seconds.
WITH taken AS (
    UPDATE outbox SET due_at = now() + make_interval(secs => $2::integer), attempts = attempts + 1
    WHERE (event, address) = (SELECT event, address FROM outbox WHERE (address = '') = $1::boolean AND due_at <= now()
                              ORDER BY due_at, event LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING event, address, attempts
)
SELECT t.event AS _event, t.address AS _address, t.attempts AS _attempts, e.* FROM taken t JOIN told_events e ON e.id = t.event;

-- name: end_delivery
DELETE FROM outbox WHERE (event, address) = ($1::bigint, $2::text);

-- name: postpone_delivery
UPDATE outbox SET due_at = now() + make_interval(secs => $3::integer), last_error = $4::text
WHERE (event, address) = ($1::bigint, $2::text);

-- name: backfilling_resources
-- Those of which a first backfill is still bringing in the usage.
SELECT ARRAY(SELECT DISTINCT unnest(resources) FROM clusters
             WHERE source <> 'push' AND complete_through IS NULL AND coalesce(until >= current_date, true)
               AND id NOT IN (SELECT cluster FROM cluster_alerts WHERE kind = 'cluster_stalled') ORDER BY 1);

-- name: watched_accounts
SELECT id, version FROM accounts WHERE merged_into IS NULL AND state <> 'closed';

-- name: pool_alert_state
SELECT m.threshold, m.whole, m.period_ends, m.forecast_granted, m.expires_on
FROM (SELECT) one LEFT JOIN pool_alerts m ON (m.account, m.resource) = ($1::integer, $2::smallint);

-- name: runs_across_midnight
-- The pool's runs that began before the instant $4, which ends the day $3, and ended on a later day.
SELECT coalesce((run).submit_at, (run).key_time) AS submit_at, (run).start_at, (run).end_at, (run).flags, c.amount,
    (run).refund_share
FROM runs_of(ARRAY[$1::integer], NULL, $3::date + 1, NULL), run_charges(run) c
WHERE c.resource = $2::smallint AND (run).start_at < $4::bigint;

-- name: save_pool_alert_state
INSERT INTO pool_alerts VALUES ($1::integer, $2::smallint, $3::integer, $4::numeric, $5::date, $6::numeric, $7::date)
ON CONFLICT (account, resource) DO UPDATE SET (threshold, whole, period_ends, forecast_granted, expires_on) =
    (excluded.threshold, excluded.whole, excluded.period_ends, excluded.forecast_granted, excluded.expires_on);

-- name: mark_caps replan
-- $2 to $5 are all the account's caps that are reached, each with a number. Gives the numbers of those that are news.
WITH reached AS (
    SELECT * FROM unnest($2::integer[], $3::smallint[], $4::numeric[], $5::integer[]) r (user_id, resource, amount, place)
), under AS (
    DELETE FROM cap_alerts a WHERE account = $1::integer
      AND NOT EXISTS (SELECT FROM reached r WHERE (r.user_id, r.resource) = (a.user_id, a.resource))
), news AS (
    INSERT INTO cap_alerts AS a SELECT $1, user_id, resource, amount FROM reached
    ON CONFLICT (account, user_id, resource) DO UPDATE SET amount = excluded.amount WHERE a.amount <> excluded.amount
    RETURNING user_id, resource
)
SELECT place FROM reached JOIN news USING (user_id, resource) ORDER BY place;

-- name: new_holds
-- Each new cause for which a cluster holds runs. A cause with no held run is deleted.
WITH holds AS (
    SELECT cluster, hold, count(*) AS runs, min(reason) AS reason FROM held_runs
    WHERE hold <> 'reservation_unread' -- the next poll prices these
    GROUP BY 1, 2
), fixed AS (
    DELETE FROM cluster_alerts WHERE kind = 'held_runs' AND (cluster, mark) NOT IN (SELECT cluster, hold FROM holds)
), fresh AS (
    INSERT INTO cluster_alerts SELECT cluster, 'held_runs', hold FROM holds ON CONFLICT DO NOTHING RETURNING cluster, mark AS hold
)
SELECT c.id, c.name, hold, h.runs, h.reason FROM fresh JOIN holds h USING (cluster, hold) JOIN clusters c ON c.id = cluster
ORDER BY c.name, hold;

-- name: new_changes
-- Each cluster that newly has changed runs. One that has none any more is deleted.
WITH changes AS (
    SELECT cluster, count(*) AS runs FROM changed_runs WHERE marks & MARK_DISMISSED = 0 GROUP BY 1
), decided AS (
    DELETE FROM cluster_alerts WHERE kind = 'changed_runs' AND cluster NOT IN (SELECT cluster FROM changes)
), fresh AS (
    INSERT INTO cluster_alerts SELECT cluster, 'changed_runs', '' FROM changes ON CONFLICT DO NOTHING RETURNING cluster
)
SELECT c.id, c.name, changes.runs FROM fresh JOIN changes USING (cluster) JOIN clusters c ON c.id = cluster ORDER BY c.name;

-- name: cluster_progress
-- Uploads do not show a poller's progress, so runs count only until its first backfill is done.
SELECT c.id, c.name, coalesce(extract(epoch FROM c.complete_through)::text, md5(concat(c.runs, c.cursor -> 'gaps'))) AS progress,
    a.mark AS stalled_at, c.complete_through, c.last_error, c.stall_seconds
FROM clusters c LEFT JOIN cluster_alerts a ON (a.cluster, a.kind) = (c.id, 'cluster_stalled')
WHERE c.is_configured AND c.source <> 'push' AND coalesce(c.until >= $1::date, true);

-- name: save_stall
INSERT INTO cluster_alerts VALUES ($1::smallint, 'cluster_stalled', $2::text);

-- name: delete_stall
DELETE FROM cluster_alerts WHERE (cluster, kind) = ($1::smallint, 'cluster_stalled');

-- name: unchecked_clusters
-- Those whose scheduler does not supply the members, and so may let a user name any account.
SELECT coalesce(array_agg(id), '{}'), coalesce(sum(runs), 0)::bigint FROM clusters c
WHERE is_configured AND NOT EXISTS (SELECT FROM members WHERE cluster = c.id);

-- name: new_non_members replan
-- Users whose first paying run in an account ended on the clusters $1 after the day $2. An account with no members is
-- skipped: allot cannot know who belongs to it.
WITH seen AS (
    INSERT INTO seen_payers
    SELECT a.account, u.user_id FROM (SELECT DISTINCT account FROM members) a, LATERAL (
        SELECT DISTINCT user_id FROM usage_days
        WHERE account = a.account AND day > $2::date AND cluster = ANY($1::smallint[]) AND runs > 0 AND charged > 0) u
    ON CONFLICT DO NOTHING RETURNING account, user_id
)
SELECT a.id, a.name, u.name FROM seen s JOIN accounts a ON a.id = s.account JOIN users u ON u.id = s.user_id
WHERE NOT EXISTS (SELECT FROM members m WHERE (m.account, m.user_id) = (s.account, s.user_id))
  AND NOT EXISTS (SELECT FROM usage_days d WHERE (d.account, d.user_id) = (s.account, s.user_id) AND day <= $2 AND runs > 0
                  AND resource <> 0)
ORDER BY a.name, u.name;

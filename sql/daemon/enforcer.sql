-- name: declare_enforcement
-- A pause ends with the mode that it interrupted.
WITH policy AS (
    UPDATE clusters SET policy = $3::jsonb WHERE id = $1::smallint
), outdated AS (
    DELETE FROM enforcement_steps WHERE cluster = $1::smallint AND $2::text = 'off'
)
INSERT INTO enforcement AS e (cluster, mode) VALUES ($1::smallint, $2::text)
ON CONFLICT (cluster) DO UPDATE SET mode = excluded.mode, is_paused = e.is_paused AND e.mode = excluded.mode,
    last_error = NULL, is_backfilling = false;

-- name: cluster_resources
SELECT r.name, r.id FROM clusters c JOIN resources r ON r.id = ANY(c.resources) WHERE c.id = $1::smallint;

-- name: enforcement_standing
SELECT c.tariff, c.policy, e.is_paused, to_jsonb(e.confirmed), (SELECT max(id) FROM classes),
    c.source <> 'push' AND c.complete_through IS NULL,
    EXISTS (SELECT FROM member_caps) OR EXISTS (SELECT FROM enforced_limits WHERE cluster = c.id AND user_name <> '')
FROM clusters c JOIN enforcement e ON e.cluster = c.id WHERE c.id = $1::smallint;

-- name: enforced_accounts
SELECT id, version, state, id IN (SELECT account FROM member_caps) FROM accounts WHERE merged_into IS NULL ORDER BY id;

-- name: all_account_names
SELECT folded, account, spelled FROM account_names;

-- name: recent_classes
SELECT partition, qos FROM classes ORDER BY id DESC LIMIT $1::integer;

-- name: enforced_limits
SELECT account_name, user_name, partition, limit_name, is_hook, account, resource, user_id, stage, state, replaced
FROM enforced_limits WHERE cluster = $1::smallint ORDER BY 1, 2, 3, 4, 5;

-- name: remember_limit
INSERT INTO enforced_limits (cluster, account_name, user_name, partition, limit_name, is_hook, account, resource,
    user_id, stage, state, replaced)
VALUES ($1::smallint, $2::text, $3::text, $4::text, $5::text, $6::boolean, $7::integer, $8::smallint, $9::integer,
    $10::smallint, $11::smallint, $12::bigint)
ON CONFLICT ON CONSTRAINT enforced_limits_pkey DO UPDATE SET (account, resource, user_id, stage, state, replaced) =
    (excluded.account, excluded.resource, excluded.user_id, excluded.stage, excluded.state, excluded.replaced);

-- name: forget_limit
DELETE FROM enforced_limits WHERE (cluster, account_name, user_name, partition, limit_name, is_hook) =
    ($1::smallint, $2::text, $3::text, $4::text, $5::text, $6::boolean);

-- name: spend_confirmations
UPDATE enforcement SET confirmed = ARRAY(SELECT unnest(confirmed) EXCEPT SELECT jsonb_array_elements_text($2::jsonb))
WHERE cluster = $1::smallint;

-- name: clear_enforcement_steps
DELETE FROM enforcement_steps WHERE cluster = $1::smallint;

-- name: list_enforcement_steps
INSERT INTO enforcement_steps
SELECT r.* FROM jsonb_array_elements($2::jsonb) WITH ORDINALITY s (step, place),
    jsonb_populate_record(NULL::enforcement_steps,
                          s.step || jsonb_build_object('cluster', $1::smallint, 'place', s.place)) r;

-- name: note_enforcement_pass
UPDATE enforcement SET checked_at = now(), is_backfilling = $2::boolean, pass_ms = $3::integer, last_error = $4::text
WHERE cluster = $1::smallint;

-- name: has_enforcement_left
SELECT EXISTS (SELECT FROM enforced_limits WHERE cluster = $1::smallint)
    OR EXISTS (SELECT FROM tasks WHERE cluster = $1::smallint AND kind = 'release' AND state IN ('queued', 'running'));

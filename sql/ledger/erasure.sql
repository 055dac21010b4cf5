-- name: person_to_erase
-- The login is the name without its realm. In free text it means this person only if nobody else has it.
SELECT u.name, u.email, login,
    NOT EXISTS (SELECT FROM users o WHERE o.id <> u.id AND (o.name = login OR starts_with(o.name, login || '@')))
        AS is_login_unshared
FROM users u, regexp_replace(u.name, '@[^@]*$', '') login WHERE u.id = $1::integer;

-- name: capped_accounts
SELECT DISTINCT account FROM member_caps WHERE user_id IN (0, $1::integer);

-- name: make_nameless_source_accounts
-- $1 is the login, and $2 what replaces a group of that name. A key's last field is the group.
INSERT INTO source_accounts (key) SELECT left(key, -length($1::text) - 1) || $2::text || chr(31) FROM source_accounts
WHERE key_field(key, 3) = $1 ON CONFLICT DO NOTHING;

-- name: erase_runs replan
WITH swaps AS (
    SELECT o.id AS named, n.id AS nameless FROM source_accounts o
    JOIN source_accounts n ON n.key = left(o.key, -length($1::text) - 1) || $2::text || chr(31)
    WHERE key_field(o.key, 3) = $1
), stored AS (
    UPDATE runs SET name = NULL,
        source_account = coalesce((SELECT nameless FROM swaps WHERE named = source_account), source_account)
    WHERE user_id = $3::integer RETURNING 1
), changed AS (
    UPDATE changed_runs SET name = NULL,
        source_account = coalesce((SELECT nameless FROM swaps WHERE named = source_account), source_account)
    WHERE user_id = $3
), history AS (
    UPDATE run_history SET name = NULL,
        source_account = coalesce((SELECT nameless FROM swaps WHERE named = source_account), source_account)
    WHERE user_id = $3
), open AS (
    UPDATE open_runs SET name = NULL, hold_reason = CASE WHEN hold_reason IS NOT NULL THEN 'it cannot be priced' END
    WHERE user_id = $3
)
SELECT count(*) FROM stored;

-- name: drop_named_source_accounts replan
DELETE FROM source_accounts o WHERE key_field(key, 3) = $1::text
  AND NOT EXISTS (SELECT FROM runs WHERE source_account = o.id)
  AND NOT EXISTS (SELECT FROM changed_runs WHERE source_account = o.id)
  AND NOT EXISTS (SELECT FROM run_history WHERE source_account = o.id);

-- name: erase_person
WITH no_member AS (DELETE FROM members WHERE user_id = $1::integer),
    no_cap AS (DELETE FROM member_caps WHERE user_id = $1),
    no_alert AS (DELETE FROM cap_alerts WHERE user_id = $1),
    no_place AS (DELETE FROM associations WHERE user_id = $1),
    no_step AS (DELETE FROM enforcement_steps WHERE user_id = $1),
    no_change AS (DELETE FROM provisioning_steps WHERE user_id = $1),
    no_uid AS (DELETE FROM uids i USING clusters c, users u
               WHERE c.id = i.cluster AND u.id = $1 AND u.name = concat(i.name, '@' || c.realm)),
    no_mail AS (DELETE FROM outbox WHERE lower(address) = (SELECT lower(email) FROM users WHERE id = $1)),
    no_session AS (DELETE FROM sessions WHERE user_id = $1),
    no_token AS (UPDATE tokens SET name = $2::text, revoked_at = coalesce(revoked_at, now()) WHERE user_id = $1)
UPDATE users SET name = $2, email = NULL, erased_at = now(),
    erased_digest = sha256(convert_to((SELECT identity FROM ledger) || name, 'UTF8'))
WHERE id = $1;

-- name: allow_redaction
SELECT set_config('allot.erasing', 'on', true);

-- name: redact_texts replan
-- $1 is a pattern, and $2 takes its place. A kept reply stays, or a repeated request would act again.
WITH journal AS (
    UPDATE entries SET reason = regexp_replace(reason, $1::text, $2::text, 'gi'),
        detail = CASE WHEN kind = 'account' THEN redacted(detail, $1, $2) ELSE detail END
    WHERE reason ~* $1 OR (kind = 'account' AND detail <> redacted(detail, $1, $2))
), kept AS (
    UPDATE replies SET body = redacted(body::jsonb, $1, $2) WHERE body::jsonb::text ~* $1
), work AS (
    UPDATE tasks SET result = redacted(result, $1, $2), error = regexp_replace(error, $1, $2, 'gi'),
        parameters = CASE WHEN finished_at IS NULL THEN parameters ELSE redacted(parameters, $1, $2) END
    WHERE concat_ws(' ', parameters, result, error) ~* $1
), held AS (
    UPDATE held_runs SET reason = regexp_replace(reason, $1, $2, 'gi') WHERE reason ~* $1
), alerts AS (
    UPDATE events SET summary = regexp_replace(summary, $1, $2, 'gi'), message = regexp_replace(message, $1, $2, 'gi'),
        detail = redacted(detail, $1, $2)
    WHERE concat_ws(' ', summary, message, detail) ~* $1
), keys AS (
    UPDATE tokens SET name = regexp_replace(name, $1, $2, 'gi') WHERE name ~* $1
)
UPDATE accounts SET revision = revision + 1, title = regexp_replace(title, $1, $2, 'gi'),
    contact = regexp_replace(contact, $1, $2, 'gi'), outside_id = regexp_replace(outside_id, $1, $2, 'gi'),
    tags = ARRAY(SELECT regexp_replace(unnest(tags), $1, $2, 'gi'))
WHERE concat_ws(' ', title, contact, outside_id, tags) ~* $1;

-- name: name_remains replan
SELECT concat_ws(', ',
    (SELECT 'an account''s name' FROM account_names WHERE folded ~* $1::text LIMIT 1),
    (SELECT 'a group that others'' runs have' FROM source_accounts WHERE key_field(key, 3) ~* $1 LIMIT 1),
    (SELECT 'a partition or a QOS' FROM partition_qos WHERE key ~* $1 LIMIT 1),
    (SELECT 'a reservation' FROM job_resources WHERE key_field(key, 2) ~* $1
     UNION ALL SELECT 'a reservation' FROM reservations WHERE name ~* $1 LIMIT 1),
    (SELECT 'a tariff' FROM tariffs WHERE text ~* $1 LIMIT 1),
    (SELECT 'a grant''s reference' FROM grant_revisions WHERE reference ~* $1 LIMIT 1),
    (SELECT 'a charge''s reference' FROM entries WHERE kind = 'charge' AND detail ->> 'reference' ~* $1 LIMIT 1),
    (SELECT 'an association in Slurm that is still to be removed' FROM provisioned WHERE user_name ~* $1 LIMIT 1),
    (SELECT 'a limit in Slurm that is still to be lifted' FROM enforced_limits WHERE user_name ~* $1 LIMIT 1));

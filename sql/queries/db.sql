-- name: configure_session replan
-- Compiling a query costs more than any of ours takes. A frozen daemon must not keep its locks for ever.
-- An answered write must be durable, whatever the server's default.
SELECT set_config('statement_timeout', $1::text, false), set_config('TimeZone', 'UTC', false),
       set_config('DateStyle', 'ISO', false), set_config('jit', 'off', false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('idle_in_transaction_session_timeout', '60s', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);

-- name: begin
BEGIN;

-- name: begin_snapshot
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: commit
COMMIT;

-- name: lock_exclusive
SELECT pg_advisory_xact_lock($1::integer, $2::integer);

-- name: lock_shared
SELECT pg_advisory_xact_lock_shared($1::integer, $2::integer);

-- name: lock_try_for_session
SELECT pg_try_advisory_lock($1::integer, $2::integer);

-- name: configure_session replan
-- Compiling a query costs more than any of ours takes. A frozen daemon must not keep its locks for ever.
-- Nor must a dead one, while its last statement runs. An answered write must be durable, whatever the server's default.
-- A batch's totals do not fit the default work_mem.
SELECT concat_ws(' ', pg_backend_pid(), date_part('epoch', pg_postmaster_start_time())),
       set_config('client_connection_check_interval', '5s', false),
       set_config('statement_timeout', $1::text, false), set_config('TimeZone', 'UTC', false),
       set_config('DateStyle', 'ISO', false), set_config('jit', 'off', false),
       set_config('work_mem', greatest(pg_size_bytes(current_setting('work_mem')) / 1024, 32768)::text, false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('idle_in_transaction_session_timeout', '60s', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);

-- name: find_backend replan
SELECT pid, wait_event_type = 'Client' FROM pg_stat_activity
WHERE concat_ws(' ', pid, date_part('epoch', pg_postmaster_start_time())) = $1::text;

-- name: evict_frozen replan
-- No server timeout ends a session that waits for the rest of a COPY, or for room to send its rows.
-- $1 is a process that waits for a lock, or else $2 and $3 are the keys of one.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE (datname, usename, application_name) = (current_database(), session_user, current_setting('application_name'))
  AND state <> 'idle' AND wait_event_type = 'Client' AND state_change < now() - $4::integer * interval '1 second'
  AND (pid = ANY(pg_blocking_pids($1::integer)) OR pid IN (
      SELECT pid FROM pg_locks WHERE (locktype, classid, objid, granted) = ('advisory', $2::oid, $3::oid, true)));

-- name: connection_limit replan
-- reserved_connections is new in PostgreSQL 16.
SELECT least(current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
             - coalesce(current_setting('reserved_connections', true)::integer, 0),
             (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
             (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()));

-- name: limit_idle_time
SELECT set_config('idle_session_timeout', $1::text, false);

-- name: begin
BEGIN;

-- name: begin_snapshot
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: commit
COMMIT;

-- name: touch_log
-- The weakest of row locks, for the record that it writes.
SELECT FROM ledger FOR KEY SHARE;

-- name: lock_exclusive
SELECT pg_advisory_xact_lock($1::integer, $2::integer);

-- name: lock_shared
SELECT pg_advisory_xact_lock_shared($1::integer, $2::integer);

-- name: lock_try_for_session
SELECT pg_try_advisory_lock($1::integer, $2::integer);

-- name: create_migrations_table replan
CREATE TABLE IF NOT EXISTS migrations (
    version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now(), constraints text[] NOT NULL);

-- name: schema_version replan
SELECT coalesce(max(version), 0) AS version, current_setting('server_encoding') AS encoding FROM migrations;

-- name: record_migration replan
-- A restore makes the constraints last, so their names show whether one has finished.
INSERT INTO migrations (version, constraints)
SELECT $1::integer, array_agg(conname::text) FROM pg_constraint
WHERE contype IN ('p', 'u', 'f', 'x')
  AND (xmin = pg_current_xact_id()::xid OR conname IN (SELECT unnest(constraints) FROM migrations));

-- name: check_schema
SELECT version, m.tableoid, (SELECT min(name) FROM unnest(constraints) name WHERE name NOT IN (
    SELECT conname::text FROM pg_constraint WHERE connamespace = (SELECT relnamespace FROM pg_class WHERE oid = m.tableoid))) AS missing
FROM migrations m ORDER BY version DESC LIMIT 1;

-- name: start_ledger replan
INSERT INTO ledger (timezone) VALUES ($1::text) ON CONFLICT DO NOTHING;

-- name: ledger_timezone
SELECT timezone FROM ledger;

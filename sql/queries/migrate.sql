-- name: create_migrations_table replan
CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());

-- name: schema_version replan
SELECT coalesce(max(version), 0), current_setting('server_encoding') FROM migrations;

-- name: record_migration replan
INSERT INTO migrations (version) VALUES ($1::integer);

-- name: start_ledger replan
INSERT INTO ledger (timezone) VALUES ($1::text) ON CONFLICT DO NOTHING;

-- name: ledger_timezone
SELECT timezone FROM ledger;

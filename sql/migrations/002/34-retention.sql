-- The setting, or null where it is off.
ALTER TABLE ledger ADD keep_runs_days integer;
ALTER TABLE clusters ADD deleted_runs bigint NOT NULL DEFAULT 0;

-- Corrections that can no longer be undone, because some of their runs have been deleted.
CREATE TABLE expired_entries (entry bigint PRIMARY KEY);

-- Hashes of the ids and key times of deleted runs. A record of one may come again with an end after the horizon.
CREATE TABLE deleted_run_keys (cluster smallint NOT NULL, last_day date NOT NULL, hashes bigint[] NOT NULL);
CREATE INDEX ON deleted_run_keys (cluster, last_day);

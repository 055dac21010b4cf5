ALTER TABLE accounts DROP COLUMN former_version;

-- A cluster's partitions, QOS and TRES as last read: see lib/allocation/scontrol.h.
CREATE TABLE slurm_facts (
    cluster smallint PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    facts jsonb,
    read_at timestamptz,
    changed_at timestamptz,
    -- Why the last read failed.
    error text
);

-- Each cluster with all that a quote reads of it. Facts from before it stopped being polled do not count.
-- `stamp` changes with the rest. A restore changes tableoid, and may give a tariff's id to another text.
CREATE VIEW cluster_rules AS
SELECT c.id, c.name, c.source, c.is_configured, c.tariff, c.policy, c.realm, f.facts, f.read_at, f.error,
    concat(c.tableoid, ' ', c.id, ' ', c.tariff, c.policy, c.realm, ' ', extract(epoch FROM f.changed_at)) AS stamp
FROM clusters c LEFT JOIN slurm_facts f ON f.cluster = c.id AND c.source IN ('slurmdbd', 'sacct');

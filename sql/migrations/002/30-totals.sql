-- Every run is in the totals. One with no charge is under resource 0, and one with no payer under account 0.
-- The new columns are those of lib/base/activity.def, and `kind` is explained in lib/ledger/runs/totals.h.

SET LOCAL maintenance_work_mem = '256MB';

ALTER TABLE usage_days DROP CONSTRAINT usage_days_pkey, ADD kind smallint NOT NULL DEFAULT 0,
    ADD core_s bigint, ADD gpu_s bigint, ADD node_s bigint, ADD cpu_given_s bigint, ADD cpu_used_s bigint,
    ADD mem_given_mib_s bigint, ADD mem_used_mib_s bigint, ADD gpu_given_s bigint, ADD gpu_used_s bigint,
    ADD time_given_s bigint, ADD time_used_s bigint, ADD doubtful_core_s bigint, ADD energy_j bigint,
    ADD wait_s bigint, ADD runs_without_wait bigint;
ALTER TABLE cluster_days DROP CONSTRAINT cluster_days_pkey, ADD kind smallint NOT NULL DEFAULT 0,
    ADD core_s bigint, ADD gpu_s bigint, ADD node_s bigint, ADD cpu_given_s bigint, ADD cpu_used_s bigint,
    ADD mem_given_mib_s bigint, ADD mem_used_mib_s bigint, ADD gpu_given_s bigint, ADD gpu_used_s bigint,
    ADD time_given_s bigint, ADD time_used_s bigint, ADD doubtful_core_s bigint, ADD energy_j bigint,
    ADD wait_s bigint, ADD runs_without_wait bigint;

-- The activity in usage_days added up, so that a long range reads a row a month. `day` is the month's first.
CREATE TABLE activity_months (
    account integer NOT NULL,
    day date NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    core_s bigint, gpu_s bigint, node_s bigint, cpu_given_s bigint, cpu_used_s bigint,
    mem_given_mib_s bigint, mem_used_mib_s bigint, gpu_given_s bigint, gpu_used_s bigint,
    time_given_s bigint, time_used_s bigint, doubtful_core_s bigint, energy_j bigint,
    wait_s bigint, runs_without_wait bigint,
    PRIMARY KEY (account, day, cluster)
) WITH (fillfactor = 90);

-- Lists find runs through the totals, so the runs with no charge cannot wait for the background task.
WITH uncharged AS (
    INSERT INTO usage_days (account, day, user_id, partition_qos, cluster, runs, resource, charged, refunded)
    SELECT coalesce(account, 0), last_day, user_id, partition_qos, cluster, count(*), 0, 0, 0
    FROM runs WHERE resource_1 IS NULL GROUP BY 1, 2, 3, 4, 5 RETURNING *
)
INSERT INTO cluster_days (day, partition_qos, cluster, runs, resource, charged, refunded)
SELECT day, partition_qos, cluster, sum(runs), 0, 0, 0 FROM uncharged GROUP BY 1, 2, 3;

ALTER TABLE usage_days ADD PRIMARY KEY (account, day, user_id, partition_qos, cluster, resource, kind);
ALTER TABLE cluster_days ADD PRIMARY KEY (day, cluster, partition_qos, resource, kind);

CREATE FUNCTION kind_role(kind smallint) RETURNS integer LANGUAGE sql IMMUTABLE RETURN kind / 1000;
CREATE FUNCTION kind_size(kind smallint) RETURNS integer LANGUAGE sql IMMUTABLE RETURN kind / 100 % 10;
CREATE FUNCTION kind_state(kind smallint) RETURNS integer LANGUAGE sql IMMUTABLE RETURN kind % 100;

ALTER TABLE ledger
    -- Runs with an earlier last day have no activity in the totals yet, unless they are marked as counted.
    ADD activity_from date NOT NULL DEFAULT '1970-01-01',
    -- Runs with an earlier last day have been deleted, or soon will be.
    ADD runs_from date NOT NULL DEFAULT '1970-01-01';
UPDATE ledger SET activity_from = coalesce((SELECT max(last_day) + 1 FROM runs), activity_from);

ALTER TABLE clusters
    ADD co2_grams_per_kwh double precision,
    ADD pue double precision NOT NULL DEFAULT 1,
    -- From a partition to the folded name of the account that owns it.
    ADD partition_owners jsonb NOT NULL DEFAULT '{}';

-- All days, in ranges that each have one parent of the account, or none.
CREATE FUNCTION parent_days(id integer) RETURNS TABLE (parent integer, starts date, ends date) LANGUAGE sql STABLE AS $$
    SELECT min(parent), starts, coalesce(lead(starts) OVER (ORDER BY starts) - 1, 'infinity')
    FROM (SELECT parent, starts FROM account_parents WHERE account = $1
          UNION ALL SELECT NULL, ends + 1 FROM former_parents WHERE account = $1
          UNION ALL SELECT NULL, '-infinity') changes
    GROUP BY starts
$$;

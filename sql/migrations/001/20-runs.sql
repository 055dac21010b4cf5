-- Every finished run that started, charged or held. Rows are narrow and there are no foreign keys, because
-- this table holds nearly all of the ledger's bytes. Instants are seconds since 1970.
-- The columns' order is that of lib/ledger/runs.c, and keeps padding out of the row.
CREATE TABLE runs (
    -- The id that it was first known by (see lib/base/job_id.h), and its other id if it has two.
    job bigint NOT NULL,
    other_job bigint,
    key_time bigint NOT NULL,
    -- Null where it is key_time.
    submit_at bigint,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    energy_j bigint,
    cpu_used_s bigint,
    mem_peak_kib bigint,
    amount_1 bigint,
    amount_2 bigint,
    elapsed_s integer,
    -- -2 for no limit.
    limit_s integer,
    last_day date NOT NULL,
    -- Null where there is nobody to bill.
    account integer,
    -- 0 where the record names no user.
    user_id integer NOT NULL,
    class integer NOT NULL,
    owner integer NOT NULL,
    shape integer NOT NULL,
    tariff integer NOT NULL,
    -- Out of 3,600,000.
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    -- RunFlags, and RunMarks: 1 held, 2 moved, 4 dismissed, 8 known by one id of what may be two, 16 held as a twin.
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    -- Further charges, as resource, amount, resource, amount...
    more_charges bigint[],
    PRIMARY KEY (cluster, job, key_time)
);
-- An array task's id is negative and falls with time. Pages fill only where entries come in the index's order.
CREATE INDEX runs_by_other_job ON runs (cluster, other_job DESC) WHERE other_job IS NOT NULL;
-- By which half, and by the second within a quarter of an hour, which is the same in every time zone.
CREATE INDEX runs_with_half_id ON runs (cluster, (key_time % 900 * 2 + (job < 0)::integer), key_time)
    WHERE marks & 8 <> 0;
-- A day, not an instant, so that B-tree deduplication makes these a third of the size.
CREATE INDEX runs_by_day ON runs (last_day);
CREATE INDEX runs_by_account ON runs (account, last_day);
CREATE INDEX runs_by_user ON runs (user_id, last_day);

-- A run's charges as rows: `FROM runs r, run_charges(r) c`.
CREATE FUNCTION run_charges(r runs) RETURNS TABLE (resource smallint, amount bigint) LANGUAGE sql IMMUTABLE AS $$
    SELECT r.resource_1, r.amount_1 WHERE r.resource_1 IS NOT NULL
    UNION ALL SELECT r.resource_2, r.amount_2 WHERE r.resource_2 IS NOT NULL
    UNION ALL SELECT r.more_charges[i]::smallint, r.more_charges[i + 1]
              FROM generate_series(1, cardinality(r.more_charges), 2) i WHERE r.more_charges IS NOT NULL
$$;

CREATE TABLE held_runs (
    cluster smallint NOT NULL,
    job bigint NOT NULL,
    key_time bigint NOT NULL,
    account integer,
    hold text NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (cluster, job, key_time)
);
CREATE INDEX ON held_runs (account);

-- A stored run as it came back with another price or pool, until an admin accepts it. A dismissed one stays,
-- marked, so that the same facts are not listed again.
CREATE TABLE changed_runs (LIKE runs, PRIMARY KEY (cluster, job, key_time));

-- A run as it stood before a journal entry altered it. `step` orders them: a long repricing can reach a run
-- after a later entry has.
CREATE TABLE run_history (LIKE runs, entry bigint NOT NULL, step bigserial, PRIMARY KEY (cluster, job, key_time, entry));
CREATE INDEX ON run_history (entry, cluster, job, key_time);

-- Running and waiting jobs.
CREATE TABLE open_runs (
    cluster smallint NOT NULL,
    job bigint NOT NULL,
    key_time bigint NOT NULL,
    -- Of all that the row was made from, to tell when it must be written again.
    digest bigint NOT NULL,
    account integer,
    user_id integer NOT NULL,
    partition text,
    -- 0 while it waits.
    start_at bigint NOT NULL,
    -- Its time limit, or a horizon where it has none.
    seconds bigint NOT NULL,
    -- More than 1 for a waiting array.
    count integer NOT NULL,
    -- For each of those jobs.
    cpus bigint,
    mem_kib bigint,
    gpus bigint,
    -- What they will all have cost after `seconds`.
    resources smallint[] NOT NULL,
    amounts bigint[] NOT NULL,
    PRIMARY KEY (cluster, job, key_time)
);
CREATE INDEX ON open_runs (account);
CREATE INDEX ON open_runs (user_id);

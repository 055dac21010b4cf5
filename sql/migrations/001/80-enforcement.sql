CREATE TABLE enforcement (
    cluster smallint PRIMARY KEY REFERENCES clusters,
    mode text NOT NULL CHECK (mode IN ('off', 'dry-run', 'on')),
    -- From a release of everything until an admin confirms.
    is_paused boolean NOT NULL DEFAULT false,
    -- Names of the accounts that an admin let a mass stop include, until they are stopped or need not be.
    confirmed text[] NOT NULL DEFAULT '{}',
    -- Of the last pass.
    is_backfilling boolean NOT NULL DEFAULT false,
    checked_at timestamptz,
    pass_ms integer,
    last_error text
) WITH (fillfactor = 20);

-- Each limit that allot set, and each state that it told a hook: Memory in lib/policy/plan.h. A row is
-- committed before the change is made, and goes when it has been undone.
CREATE TABLE enforced_limits (
    cluster smallint NOT NULL REFERENCES clusters,
    is_hook boolean NOT NULL,
    account_name text NOT NULL,
    user_name text NOT NULL,
    partition text NOT NULL,
    limit_name text NOT NULL,
    account integer NOT NULL,
    resource smallint NOT NULL,
    user_id integer NOT NULL,
    -- A Stage of lib/policy/plan.h, and a Wanted of lib/policy/verdict.h.
    stage smallint NOT NULL,
    state smallint NOT NULL,
    -- What the limit was before, or -1 where there was none.
    replaced bigint NOT NULL,
    PRIMARY KEY (cluster, is_hook, account_name, user_name, partition, limit_name)
);

-- What the last pass found, wanted against actual.
CREATE TABLE enforcement_steps (
    cluster smallint NOT NULL REFERENCES clusters,
    place integer NOT NULL,
    account integer,
    resource smallint,
    user_id integer,
    -- For an account that the ledger does not know.
    account_name text,
    wanted text NOT NULL,
    status text NOT NULL,
    is_hook boolean NOT NULL,
    slurm_account text,
    partition text,
    limit_name text,
    actual bigint,
    replaced bigint,
    cause text,
    reason text,
    note text,
    PRIMARY KEY (cluster, place)
);

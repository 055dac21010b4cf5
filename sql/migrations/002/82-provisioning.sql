CREATE TABLE provisioning (
    cluster smallint PRIMARY KEY REFERENCES clusters,
    mode text NOT NULL CHECK (mode IN ('off', 'dry-run', 'on')),
    -- Of the last pass. `digest` is of all that it read from the ledger.
    checked_at timestamptz,
    digest text,
    last_error text
) WITH (fillfactor = 20);

-- Each association that allot made: Made in daemon/provision/plan.h. A row is committed before the change, and
-- is deleted after the association.
CREATE TABLE provisioned (
    cluster smallint NOT NULL REFERENCES clusters,
    slurm_account text NOT NULL,
    -- '' and 0 for the account's own association.
    user_name text NOT NULL,
    user_id integer NOT NULL,
    -- It may since have been merged into another.
    account integer NOT NULL,
    stage smallint NOT NULL,
    begun_at timestamptz NOT NULL DEFAULT now(),
    parent text NOT NULL,
    slurm_id bigint NOT NULL DEFAULT 0,
    transaction bigint NOT NULL DEFAULT 0,
    max_submit bigint NOT NULL DEFAULT -1,
    PRIMARY KEY (cluster, slurm_account, user_name)
);

-- What the last pass left undone.
CREATE TABLE provisioning_steps (
    cluster smallint NOT NULL REFERENCES clusters,
    place integer NOT NULL,
    account integer NOT NULL,
    user_id integer NOT NULL,
    slurm_account text,
    parent text,
    status text NOT NULL,
    note text,
    PRIMARY KEY (cluster, place)
);

-- The accounts that were made in allot.
CREATE INDEX entries_that_made_accounts ON entries (account) WHERE kind IN ('account_created', 'slurm_account_added');

-- The name that a cluster has for an account or a user. Null for one of another realm.
CREATE FUNCTION name_on_cluster(name text, realm text, all_realms text[]) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN right(name, length(realm) + 1) = '@' || realm THEN left(name, -length(realm) - 1)
                WHEN realm IS NULL AND (strpos(name, '@') = 0 OR substring(name FROM '[^@]*$') <> ALL (all_realms)) THEN name END;

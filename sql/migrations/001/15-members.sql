CREATE TABLE members (
    account integer NOT NULL REFERENCES accounts,
    user_id integer NOT NULL REFERENCES users,
    role text NOT NULL CHECK (role IN ('member', 'manager')),
    -- The cluster whose associations say so, or 0 where an admin does. The highest role counts.
    cluster smallint NOT NULL DEFAULT 0,
    PRIMARY KEY (account, user_id, cluster)
);
CREATE INDEX ON members (user_id);

-- The most that one member may use of a pool in its current period. A change to it changes the account's
-- version: call accounts_touch first.
CREATE TABLE member_caps (
    account integer NOT NULL REFERENCES accounts,
    user_id integer NOT NULL REFERENCES users,
    resource smallint NOT NULL REFERENCES resources,
    amount numeric NOT NULL CHECK (amount >= 0),
    PRIMARY KEY (account, user_id, resource)
);

-- Each user's place in a cluster's Slurm accounts, as last read. One Slurm account may pay several of the ledger's.
CREATE TABLE associations (
    user_id integer NOT NULL REFERENCES users,
    cluster smallint NOT NULL REFERENCES clusters,
    slurm_account text NOT NULL,
    account integer NOT NULL REFERENCES accounts,
    is_default boolean NOT NULL,
    qos text[] NOT NULL,
    default_qos text,
    PRIMARY KEY (user_id, cluster, slurm_account, account)
);

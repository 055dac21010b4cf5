CREATE TABLE resources (
    id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    unit text
);

CREATE TABLE accounts (
    id serial PRIMARY KEY,
    name text NOT NULL UNIQUE,
    -- Changes with its pools, grants, usage, open runs and held runs. Its row's lock guards all of those.
    version bigint NOT NULL DEFAULT 0,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'suspended', 'closed')),
    parent integer,
    -- The cluster whose associations chose the parent, or 0 where an admin did.
    parent_source smallint,
    -- Never an account that has itself been merged.
    merged_into integer,
    -- Of its name, state, parent and the fields below: the ETag.
    revision integer NOT NULL DEFAULT 1,
    title text,
    contact text,
    tags text[] NOT NULL DEFAULT '{}',
    outside_id text
) WITH (fillfactor = 40);
CREATE INDEX ON accounts (merged_into) WHERE merged_into IS NOT NULL;

-- Every name that leads to an account, in folded case. Old names stay after a rename or a merge.
CREATE TABLE account_names (
    folded text PRIMARY KEY,
    account integer NOT NULL,
    -- As it was first given.
    spelled text NOT NULL
);

CREATE TABLE users (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    email text,
    -- SHA-256 of the ledger's identity and the old name, by which jobs submitted before the erasure are known.
    erased_digest bytea,
    erased_at timestamptz
);
CREATE INDEX ON users (erased_at) WHERE erased_at IS NOT NULL;

CREATE TABLE members (
    account integer NOT NULL REFERENCES accounts,
    user_id integer NOT NULL REFERENCES users,
    role text NOT NULL CHECK (role IN ('member', 'manager')),
    -- The cluster whose associations say so, or 0 where an admin does. The highest role counts.
    cluster smallint NOT NULL DEFAULT 0,
    PRIMARY KEY (account, user_id, cluster)
);
CREATE INDEX ON members (user_id);

-- Facts that many runs share are stored once, as a key: fields joined by U+001F, an absent one being U+001E.
CREATE FUNCTION key_field(key text, place integer) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN nullif(split_part(key, chr(31), place), chr(30));

CREATE TABLE classes (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL,
    partition text GENERATED ALWAYS AS (key_field(key, 1)) STORED,
    qos text GENERATED ALWAYS AS (key_field(key, 2)) STORED,
    EXCLUDE USING hash (key WITH =)
);

-- Fields: cluster, account and group, as the record had them.
CREATE TABLE owners (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL,
    EXCLUDE USING hash (key WITH =)
);

-- Fields: state, reservation, tres, nodes, cpus, mem_kib, gpus, billing.
CREATE TABLE shapes (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL,
    EXCLUDE USING hash (key WITH =)
);

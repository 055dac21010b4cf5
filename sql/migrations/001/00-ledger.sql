-- Amounts count 1/3,600,000 of a unit. A numeric column is always an amount.

CREATE TABLE ledger (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    timezone text NOT NULL,
    -- Tells this ledger from others, and salts the digests of erased names.
    identity uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Raised when a name stops leading to the same id, so that every daemon forgets the ones it knows.
    names_version bigint NOT NULL DEFAULT 0
);

-- Every text that has been in force, so that any charge can be explained. The default tariff is id 0.
CREATE TABLE tariffs (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    text text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    EXCLUDE USING hash (text WITH =)
);

CREATE TABLE clusters (
    id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE DEFERRABLE INITIALLY DEFERRED,
    slurm_name text NOT NULL,
    source text NOT NULL,
    realm text,
    -- The zone of the local times in its files.
    timezone text NOT NULL,
    -- The last day that it charges, once it is retired.
    until date,
    tariff integer NOT NULL DEFAULT 0,
    -- Those that the tariff in force declares.
    resources smallint[] NOT NULL DEFAULT '{}',
    -- The rules in force, as lib/policy/policy.h reads them.
    policy jsonb NOT NULL DEFAULT '[]',
    -- Whether some runs still stand at the default tariff's price.
    has_default_prices boolean NOT NULL DEFAULT false,
    allows_set_default boolean NOT NULL DEFAULT false,
    runs bigint NOT NULL DEFAULT 0,
    -- Every run that ended between these two has been read.
    complete_from timestamptz,
    complete_through timestamptz,
    last_error text,
    -- The poller's own: where it resumes, and what it shows of its work.
    cursor jsonb NOT NULL DEFAULT '{}',
    status jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 20);

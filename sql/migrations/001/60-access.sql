CREATE TABLE tokens (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- SHA-256 of the secret, which is stored nowhere.
    digest text COLLATE "C" NOT NULL UNIQUE,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('admin', 'reader', 'portal', 'ingest', 'user')),
    user_id integer REFERENCES users CHECK ((user_id IS NOT NULL) = (role = 'user')),
    cluster smallint REFERENCES clusters CHECK ((cluster IS NOT NULL) = (role = 'ingest')),
    -- Globs, and the same for ILIKE. Null for all accounts.
    accounts jsonb,
    patterns text[],
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    last_used_at timestamptz
);

-- Answered writes, by a digest of the caller and their Idempotency-Key.
CREATE TABLE replies (
    key text COLLATE "C" PRIMARY KEY,
    fingerprint text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    status smallint NOT NULL,
    etag text,
    body json NOT NULL
);

-- What a caller may see. A null list of accounts stands for all of them.
CREATE TYPE scope AS (
    -- Their totals.
    accounts integer[],
    -- Everyone's runs and usage in them.
    managed integer[],
    -- This person's own runs and usage, within those accounts.
    user_id integer,
    within integer[]
);

-- Both are inlined, so a statement that is planned with its values pays only for the tests that apply.
CREATE FUNCTION sees_account(s scope, account integer) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN (s).accounts IS NULL OR account = ANY((s).accounts);

CREATE FUNCTION sees_work(s scope, account integer, person integer) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN (s).managed IS NULL OR (cardinality((s).managed) > 0 AND account = ANY((s).managed))
        OR (person = nullif((s).user_id, 0) AND ((s).within IS NULL OR account = ANY((s).within)));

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
    -- A digest of the request, to tell a repeat from another use of the key.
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

-- A sign-in link, and once it is used, the browser's session.
CREATE TABLE sessions (
    -- SHA-256 of the link's code, then of the cookie.
    digest text COLLATE "C" PRIMARY KEY,
    is_open boolean NOT NULL DEFAULT false,
    -- The token that asked for the link: the session has its limits, and ends with it.
    token_id integer REFERENCES tokens,
    user_id integer REFERENCES users CHECK (user_id IS NOT NULL OR token_id IS NOT NULL),
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON sessions (expires_at);

-- Who each uid that has signed in is on a cluster.
CREATE TABLE uids (
    cluster smallint NOT NULL REFERENCES clusters,
    uid bigint NOT NULL,
    -- Without its realm. Null where the cluster knows nobody by that uid.
    name text,
    looked_up_at timestamptz,
    asked_at timestamptz NOT NULL DEFAULT now(),
    used_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (cluster, uid)
);

-- munged remembers only the credentials that were decoded on its own host.
CREATE TABLE used_credentials (
    digest text COLLATE "C" PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON used_credentials (at);

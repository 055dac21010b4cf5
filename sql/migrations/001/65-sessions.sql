-- A sign-in link, and once it is used, the browser's session.
CREATE TABLE sessions (
    -- SHA-256 of the link's code, then of the cookie.
    digest text COLLATE "C" PRIMARY KEY,
    is_open boolean NOT NULL DEFAULT false,
    -- The token that asked for the link: the session has its limits, and ends with it.
    token integer REFERENCES tokens,
    user_id integer REFERENCES users CHECK (user_id IS NOT NULL OR token IS NOT NULL),
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON sessions (expires_at);

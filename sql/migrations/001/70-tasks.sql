-- Work that is long or needs the scheduler, run by whichever daemon holds the cluster's lock.
CREATE TABLE tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster smallint NOT NULL REFERENCES clusters,
    kind text NOT NULL,
    parameters jsonb NOT NULL,
    -- Who asked for it, as in entries.
    token_id integer REFERENCES tokens,
    user_id integer REFERENCES users,
    state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    is_cancel_asked boolean NOT NULL DEFAULT false,
    done bigint NOT NULL DEFAULT 0,
    -- Null where it is not known.
    total bigint,
    -- Where it resumes after a crash.
    checkpoint jsonb,
    result jsonb,
    error text,
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE INDEX ON tasks (cluster, id) WHERE state IN ('queued', 'running');

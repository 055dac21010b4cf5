-- Writers take LOCK_EVENTS first, so ids commit in order and a reader who goes on after one skips none.
CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uid uuid NOT NULL DEFAULT gen_random_uuid(),
    at timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL,
    account integer,
    resource smallint,
    cluster smallint,
    summary text NOT NULL,
    message text NOT NULL,
    detail jsonb NOT NULL
);
CREATE INDEX ON events (account, id);

-- An event as the API lists it and a webhook gets it.
CREATE VIEW told_events AS
SELECT e.id, e.uid::text, e.at, e.kind, (SELECT name FROM accounts WHERE id = e.account) AS account,
    (SELECT name FROM resources WHERE id = e.resource) AS resource,
    (SELECT name FROM clusters WHERE id = e.cluster) AS cluster, e.summary, e.message, e.detail, e.account AS _account
FROM events e;

-- What is still to be delivered, committed with its event.
CREATE TABLE outbox (
    event bigint NOT NULL REFERENCES events,
    -- A mail address, or '' for the webhook.
    address text NOT NULL,
    due_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    last_error text,
    PRIMARY KEY (event, address)
);
CREATE INDEX ON outbox ((address = ''), due_at, event);

-- What has been told of each pool: see PoolMemory in lib/policy/alerts.h.
CREATE TABLE pool_alerts (
    account integer NOT NULL,
    resource smallint NOT NULL,
    threshold integer NOT NULL,
    whole numeric NOT NULL,
    period_ends date,
    forecast_granted numeric NOT NULL,
    expires_on date,
    PRIMARY KEY (account, resource)
);

-- What has been told of each cluster, for as long as it lasts.
CREATE TABLE cluster_alerts (
    cluster smallint NOT NULL,
    kind text NOT NULL,
    -- The code that runs are held for, or how far a stalled cluster had come.
    mark text NOT NULL,
    PRIMARY KEY (cluster, kind, mark)
);

-- The tariff under which the limit was last found right. 1.0.0 lifted any limit that it did not find right.
ALTER TABLE enforced_limits ADD tariff integer,
    -- See Step in lib/policy/plan.h.
    ADD shared_with bigint NOT NULL DEFAULT 0,
    -- When it first came into force.
    ADD set_at timestamptz;
UPDATE enforced_limits l SET tariff = c.tariff, set_at = now() FROM clusters c WHERE c.id = l.cluster;

CREATE VIEW enforcement_problems AS
SELECT e.cluster, CASE WHEN c.is_configured THEN e.last_error WHEN c.id IN (SELECT cluster FROM enforced_limits) THEN
    'the cluster is not in the settings, but limits that allot set are still in force. Add its section again, and run '
    '`allot enforce release --all --cluster ' || c.name || '`' END AS problem
FROM enforcement e JOIN clusters c ON c.id = e.cluster;

-- The caps that members have been told of reaching.
CREATE TABLE cap_alerts (
    account integer,
    user_id integer,
    resource smallint,
    amount numeric NOT NULL,
    PRIMARY KEY (account, user_id, resource)
);

-- When its enforcement_steps were last written, so that the API can cache them.
ALTER TABLE enforcement ADD steps_changed_at timestamptz;

-- The GrpTRESMins that Slurm had on accounts when it was last read. A sub-account has a row for each one above it.
CREATE TABLE minute_limits (
    cluster smallint NOT NULL REFERENCES clusters,
    slurm_account text NOT NULL,
    set_on text NOT NULL,
    limits text NOT NULL,
    PRIMARY KEY (cluster, slurm_account, set_on)
);

-- An event about one member names the member only here, so that an erasure reaches it.
ALTER TABLE events ADD user_id integer;

DROP VIEW told_events;
CREATE VIEW told_events AS
SELECT e.id, e.uid::text, e.at, e.kind, (SELECT name FROM accounts WHERE id = e.account) AS account,
    (SELECT name FROM resources WHERE id = e.resource) AS resource,
    (SELECT name FROM clusters WHERE id = e.cluster) AS cluster, u.name AS user, e.summary,
    concat(u.name || ': ', e.message) AS message, e.detail, e.account AS _account, e.user_id AS _user
FROM events e LEFT JOIN users u ON u.id = e.user_id;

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

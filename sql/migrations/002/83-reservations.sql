-- When each cluster had charge_reservations = on. Instants are seconds since 1970, as in `runs`.
CREATE TABLE reservation_periods (
    cluster smallint NOT NULL REFERENCES clusters,
    start_at bigint NOT NULL,
    end_at bigint,
    -- When the last complete reading of the reservations began.
    read_at bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, start_at)
);

-- As slurmdbd has them: a change after the start begins a new row. What is charged is in `runs`.
CREATE TABLE reservations (
    cluster smallint NOT NULL REFERENCES clusters,
    id bigint NOT NULL,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    name text NOT NULL,
    -- Of the flags, associations, nodes and TRES from which the next columns were found.
    digest text NOT NULL,
    -- False for maintenance and the like, whose jobs pay as usual.
    is_paid boolean NOT NULL,
    slurm_account text,
    partition text,
    qos text,
    tres text,
    charged_through bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, id, start_at)
);
CREATE INDEX ON reservations (cluster, name);

-- 8192 is RUN_PREPAID.
CREATE INDEX runs_in_reservations ON runs (cluster, start_at) WHERE flags & 8192 <> 0;

-- How large each cluster was, from slurmdbd's events or from the settings.
CREATE TABLE cluster_sizes (
    cluster smallint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    -- -infinity for a size from the settings.
    starts timestamptz NOT NULL,
    ends timestamptz NOT NULL,
    cores bigint NOT NULL,
    gpus bigint NOT NULL,
    PRIMARY KEY (cluster, starts)
);

CREATE TABLE pools (
    account integer NOT NULL,
    resource smallint NOT NULL,
    PRIMARY KEY (account, resource)
);

-- Both kinds of daily total change in the transaction that changes a charge. Usage is charged less refunded.
-- `runs` counts a run on its last day.
CREATE TABLE pool_days (
    account integer NOT NULL,
    day date NOT NULL,
    runs integer NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL,
    PRIMARY KEY (account, resource, day)
);

-- Usage that is no job has 0 for its cluster and class, and for its user unless it names one.
CREATE TABLE usage_days (
    account integer NOT NULL,
    day date NOT NULL,
    user_id integer NOT NULL,
    class integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL,
    PRIMARY KEY (account, day, user_id, class, cluster, resource)
);

CREATE TABLE pools (
    account integer NOT NULL,
    resource smallint NOT NULL,
    PRIMARY KEY (account, resource)
);

-- All four kinds of total change in the transaction that changes a charge, through lib/ledger/totals.h.
-- Usage is charged less refunded.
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

-- The first day of the day's 'week', 'month' or 'quarter'.
CREATE FUNCTION period_of(kind text, day date) RETURNS date LANGUAGE sql IMMUTABLE
    RETURN date_trunc(kind, day::timestamp)::date;

-- By quarter, so that B-tree deduplication makes it a third of the size.
CREATE INDEX usage_days_by_user ON usage_days (user_id, period_of('quarter', day));
CREATE INDEX usage_days_of_no_job ON usage_days (day) WHERE cluster = 0;

-- pool_days added up, so that a balance or a long range reads a row a month. `day` is the month's first.
CREATE TABLE pool_months (LIKE pool_days, PRIMARY KEY (account, resource, day)) WITH (fillfactor = 70);

-- usage_days added up for the whole centre. Usage that is no job is left out, or every such charge would wait
-- for the same row; a cluster's rows have one writer at a time anyway.
CREATE TABLE cluster_days (
    day date NOT NULL,
    class integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL,
    PRIMARY KEY (day, cluster, class, resource)
);

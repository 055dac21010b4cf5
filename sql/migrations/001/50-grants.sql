-- Each grant as it stands now.
CREATE TABLE grants (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL CHECK (amount >= 0),
    starts date NOT NULL,
    ends date CHECK (ends >= starts),
    carry_debt boolean NOT NULL DEFAULT false,
    -- Units kept busy day and night, where it was awarded as a pace: 50 for 50 core-years a year.
    rate numeric,
    -- 0 where it is not released in slices.
    slice_months smallint NOT NULL DEFAULT 0,
    slice_carry smallint NOT NULL DEFAULT 0,
    slice_borrow smallint NOT NULL DEFAULT 0,
    is_revoked boolean NOT NULL DEFAULT false,
    reference text,
    revision integer NOT NULL DEFAULT 1
);
CREATE INDEX ON grants (account, resource);
CREATE UNIQUE INDEX grants_by_reference ON grants (reference) WHERE reference IS NOT NULL AND NOT is_revoked;

-- A grant as each journal entry left it. `part_of` is the entry of the sheet or transfer that this belongs to.
CREATE TABLE grant_revisions (LIKE grants, entry bigint NOT NULL UNIQUE, part_of bigint, PRIMARY KEY (id, revision));
CREATE INDEX ON grant_revisions (part_of) WHERE part_of IS NOT NULL;

-- The transfers that stand. The source grant's amount is already net of them.
CREATE TABLE transfers (
    entry bigint PRIMARY KEY,
    source bigint NOT NULL REFERENCES grants,
    received bigint NOT NULL UNIQUE REFERENCES grants,
    day date NOT NULL,
    amount numeric NOT NULL CHECK (amount > 0)
);
CREATE INDEX ON transfers (source);

-- Grants with their names and transfers, in the order of award_from_row in lib/ledger/grants.c.
-- Subqueries, not joins: just after a sheet is loaded the statistics are stale, and a join could be quadratic.
CREATE VIEW awards AS
SELECT g.id, g.account, g.resource, g.amount, g.starts, g.ends, g.carry_debt, g.rate, g.slice_months, g.slice_carry,
    g.slice_borrow, g.is_revoked, g.reference, g.revision,
    (SELECT name FROM accounts WHERE id = g.account) AS account_name,
    (SELECT name FROM resources WHERE id = g.resource) AS resource_name,
    (SELECT coalesce(sum(t.amount), 0) FROM transfers t WHERE t.source = g.id) AS transferred,
    (SELECT t.source FROM transfers t WHERE t.received = g.id) AS source
FROM grants g;

-- A pool's total use through a cut-over day. In the balance it stands on that day, in place of all usage
-- up to and on it.
CREATE TABLE openings (
    account integer NOT NULL,
    resource smallint NOT NULL,
    through date NOT NULL,
    amount numeric NOT NULL CHECK (amount >= 0),
    entry bigint NOT NULL,
    PRIMARY KEY (account, resource)
);

-- Usage that is no job. It is also in the daily totals; undoing it takes it out of both.
CREATE TABLE manual_charges (
    entry bigint PRIMARY KEY,
    account integer NOT NULL,
    -- 0 where it names nobody.
    user_id integer NOT NULL,
    day date NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL CHECK (amount > 0)
);

-- Each pool's usage per day, as its balance counts it.
CREATE VIEW pool_usage AS
SELECT d.account, d.resource, d.day, d.charged, d.refunded FROM pool_days d
WHERE NOT EXISTS (SELECT FROM openings o WHERE (o.account, o.resource) = (d.account, d.resource) AND d.day <= o.through)
UNION ALL
SELECT account, resource, through, amount, 0 FROM openings;

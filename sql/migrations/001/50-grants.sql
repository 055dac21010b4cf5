-- Each grant as it stands now. Its history is in the journal.
CREATE TABLE grants (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL CHECK (amount >= 0),
    starts date NOT NULL,
    ends date CHECK (ends >= starts),
    carry_debt boolean NOT NULL DEFAULT false,
    -- Resource-years, where it was awarded as a pace.
    rate numeric,
    slice_months smallint NOT NULL DEFAULT 0,
    slice_carry smallint NOT NULL DEFAULT 0,
    slice_borrow smallint NOT NULL DEFAULT 0,
    is_revoked boolean NOT NULL DEFAULT false,
    reference text,
    revision integer NOT NULL DEFAULT 1
);
CREATE INDEX ON grants (account, resource);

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
    user_id integer NOT NULL DEFAULT 0,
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

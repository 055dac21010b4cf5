ALTER TABLE accounts
    -- Makes it and all below it a branch.
    ADD includes_children boolean NOT NULL DEFAULT false,
    -- The first day under `parent`.
    ADD parent_from date NOT NULL DEFAULT '-infinity';
CREATE INDEX ON accounts (parent) WHERE parent IS NOT NULL;

CREATE TABLE former_parents (
    account integer NOT NULL,
    parent integer NOT NULL,
    starts date NOT NULL,
    ends date NOT NULL CHECK (ends >= starts),
    PRIMARY KEY (account, starts)
);
CREATE INDEX ON former_parents (parent);

-- A move is never dated ahead, so here and below an `ends` of infinity means that the row holds today.
CREATE VIEW account_parents AS
SELECT id AS account, parent, parent_from AS starts, date 'infinity' AS ends FROM accounts WHERE parent IS NOT NULL
UNION ALL SELECT account, parent, starts, ends FROM former_parents;

-- On these days the pools of `above` count the usage of `below`, and the grants of `below` are budgets.
-- It follows from account_parents and includes_children: see lib/ledger/tree.h.
CREATE TABLE branch_links (
    below integer NOT NULL,
    above integer NOT NULL,
    -- 1 for the parent.
    depth integer NOT NULL,
    starts date NOT NULL,
    ends date NOT NULL,
    PRIMARY KEY (below, depth, starts) INCLUDE (above, ends)
);
CREATE INDEX ON branch_links (above);

-- What a pool counts of the accounts below it. It changes with pool_days, openings and branch_links.
CREATE TABLE branch_days (
    account integer NOT NULL,
    day date NOT NULL,
    resource smallint NOT NULL,
    -- Charged less refunded.
    used numeric NOT NULL,
    -- The part of `used` that their opening balances replace.
    replaced numeric NOT NULL,
    -- Their opening balances, on the cut-over day.
    opening numeric NOT NULL,
    PRIMARY KEY (account, resource, day)
) WITH (fillfactor = 70);

-- An account and all that are below it today.
CREATE FUNCTION subtree(id integer) RETURNS SETOF integer LANGUAGE sql STABLE AS $$
    WITH RECURSIVE down (id) AS (
        SELECT $1 UNION SELECT a.id FROM down d, LATERAL (SELECT id FROM accounts WHERE parent = d.id OFFSET 0) a
    )
    SELECT id FROM down
$$;

-- The same on all days. An account may have several rows, whose days never overlap.
CREATE FUNCTION subtree_days(id integer) RETURNS TABLE (account integer, starts date, ends date)
LANGUAGE sql STABLE ROWS 50 AS $$
    WITH RECURSIVE down (account, starts, ends) AS (
        SELECT $1, date '-infinity', date 'infinity'
        UNION ALL
        SELECT p.account, greatest(d.starts, p.starts), least(d.ends, p.ends)
        FROM down d, LATERAL (SELECT * FROM account_parents WHERE parent = d.account OFFSET 0) p
        WHERE p.starts <= d.ends AND d.starts <= p.ends AND p.account <> $1
    )
    SELECT * FROM down
$$;

-- Whose usage an account's pools count, itself included. Likewise.
CREATE FUNCTION counted_accounts(id integer) RETURNS TABLE (account integer, starts date, ends date)
LANGUAGE sql STABLE AS $$
    SELECT $1, date '-infinity', date 'infinity' UNION ALL SELECT below, starts, ends FROM branch_links WHERE above = $1
$$;

-- The top of the branch that an account is in today, which may be the account itself. Null outside any branch.
CREATE FUNCTION branch_top(id integer) RETURNS integer LANGUAGE sql STABLE STRICT AS $$
    WITH RECURSIVE up AS (
        SELECT id, parent, includes_children, 0 AS depth FROM accounts WHERE id = $1
        UNION ALL
        SELECT a.*, up.depth + 1
        FROM up, LATERAL (SELECT id, parent, includes_children FROM accounts WHERE id = up.parent OFFSET 0) a
    )
    SELECT id FROM up WHERE includes_children ORDER BY depth DESC LIMIT 1
$$;

-- Ended and revoked budgets whose account has left their branch. Bringing one back would make it real hours.
CREATE TABLE former_budgets (grant_id bigint PRIMARY KEY);

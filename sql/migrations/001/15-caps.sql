-- The most that one member may use of a pool in its current period. A change to it changes the account's
-- version: call accounts_touch first.
CREATE TABLE member_caps (
    account integer NOT NULL REFERENCES accounts,
    user_id integer NOT NULL REFERENCES users,
    resource smallint NOT NULL REFERENCES resources,
    amount numeric NOT NULL CHECK (amount >= 0),
    PRIMARY KEY (account, user_id, resource)
);

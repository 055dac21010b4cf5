-- The last month for which each account's summary has been dealt with.
CREATE TABLE monthly_mails (
    account integer PRIMARY KEY,
    month date NOT NULL
);

-- A charge is spread evenly from `day` through `last_day`. `sheet` is the entry of the sheet that brought it.
ALTER TABLE manual_charges ADD last_day date, ADD reference text, ADD sheet bigint;
UPDATE manual_charges SET last_day = day;
ALTER TABLE manual_charges ALTER last_day SET NOT NULL, ADD CHECK (last_day >= day);
CREATE UNIQUE INDEX manual_charges_by_reference ON manual_charges (reference) WHERE reference IS NOT NULL;
CREATE INDEX ON manual_charges (account, day);

-- Each share is the step between two running totals, rounded down, as in lib/ledger/pools/charges.c.
CREATE VIEW manual_charge_days AS
SELECT entry, account, resource, user_id, day + n AS day, day AS first_day,
    div(amount * (n + 1), last_day - day + 1) - div(amount * n, last_day - day + 1) AS amount
FROM manual_charges, generate_series(0, last_day - day) n;

-- A refund or a repricing of several accounts names none of them. This finds it from any one.
CREATE INDEX ON run_history (account, entry);

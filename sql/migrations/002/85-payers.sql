-- Who has been seen to pay from an account, so that a user who is not a member causes one alert.
CREATE TABLE seen_payers (
    account integer NOT NULL,
    user_id integer NOT NULL,
    PRIMARY KEY (account, user_id)
);

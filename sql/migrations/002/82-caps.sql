-- A cap with a user_id of 0 is the default: it holds for each user who has no cap of their own.
ALTER TABLE member_caps DROP CONSTRAINT member_caps_user_id_fkey,
    -- It counts the calendar month, and not the pool's period.
    ADD is_monthly boolean NOT NULL DEFAULT false;

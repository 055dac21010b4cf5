ALTER TABLE clusters
    -- False once the settings no longer name it. Its runs stay, but it charges and reserves nothing more.
    ADD is_configured boolean NOT NULL DEFAULT true,
    -- How far behind it may be before balances are stale and the admins get an alert.
    ADD stall_seconds integer NOT NULL DEFAULT 900,
    -- Why the last reload kept the old tariff.
    ADD tariff_error text;

-- Whether a polled cluster has been read up to this instant, or to the end of its last day.
CREATE FUNCTION is_read_through(instant timestamptz, complete_through timestamptz, until date, timezone text)
    RETURNS boolean LANGUAGE sql STABLE
    RETURN (complete_through + interval '1 second' >= least(instant, (until + 1)::timestamp AT TIME ZONE timezone)) IS TRUE;

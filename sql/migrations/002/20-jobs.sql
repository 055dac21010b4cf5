-- Whether a run with these two ids belongs to the job that a person names. The id of an array or of a heterogeneous
-- job means all its parts, whose ids are one range: see lib/base/job_id.c. The planner inlines this, and uses the indexes.
CREATE FUNCTION is_of_job(job bigint, other_job bigint, named bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT job = named OR other_job = named
        OR CASE WHEN named > 0 THEN job BETWEEN -(named << 23) - 8388607 AND -(named << 23)
                                    OR other_job BETWEEN -(named << 23) - 8388607 AND -(named << 23)
                ELSE false END
$$;

-- What people need to recognise a job that runs or waits. With a new digest, the next poll fills them in.
ALTER TABLE open_runs
    ADD other_job bigint,
    ADD name text,
    ADD is_pbs boolean NOT NULL DEFAULT false,
    -- Null where it has no time limit.
    ADD limit_s bigint,
    -- Why the tariff cannot price it.
    ADD hold_reason text;
UPDATE open_runs SET digest = 0, limit_s = seconds;

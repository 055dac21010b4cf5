-- Indexes that are still to be built or, with no definition, dropped. That is slow on many runs, so a task does it
-- while allotd serves: see lib/ingest/recount.h.
CREATE TABLE pending_indexes (step integer PRIMARY KEY, name text NOT NULL, definition text);
INSERT INTO pending_indexes VALUES
    -- For a search by name. Most names repeat, so B-tree deduplication keeps it small.
    (1, 'runs_by_name', 'runs (account, name COLLATE "C")'),
    -- One index serves lists by day, by account and by user: the totals say on which days to look.
    (2, 'runs_by_day_and_payer', 'runs (last_day, account, user_id)'),
    (3, 'runs_by_day', NULL), (4, 'runs_by_account', NULL), (5, 'runs_by_user', NULL);

DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM runs) THEN
        EXECUTE (SELECT string_agg(coalesce('CREATE INDEX ' || name || ' ON ' || definition, 'DROP INDEX ' || name), ';')
                 FROM pending_indexes);
        DELETE FROM pending_indexes;
    END IF;
END $$;

-- The runs of these accounts, and those of this person in any other, newest day first. Either may be null.
-- The planner inlines it, so a LIMIT ends it early.
CREATE FUNCTION runs_of(accounts integer[], person integer, from_day date, to_day date)
RETURNS TABLE (day date, run runs) LANGUAGE sql STABLE AS $$
    SELECT day, run
    FROM (
        SELECT day, bool_or(has_person) AS has_person
        FROM (SELECT starts + generate_series(0, ends - starts) AS day, false AS has_person
              FROM (SELECT greatest(min(starts), $3) AS starts, least(max(ends), $4) AS ends
                    FROM unnest($1) a (id),
                        LATERAL (SELECT min(day) AS starts, max(day) AS ends FROM usage_days WHERE account = a.id) d
                    HAVING count(starts) > 0) span
              UNION ALL
              SELECT day, true FROM usage_days
              WHERE user_id = $2 AND runs > 0 AND day BETWEEN coalesce($3, '-infinity') AND coalesce($4, 'infinity')
                AND period_of('quarter', day) BETWEEN period_of('quarter', coalesce($3, '1970-01-01')) AND coalesce($4, 'infinity')
        ) days GROUP BY day ORDER BY day DESC
    ) d, LATERAL (
        SELECT r AS run FROM runs r WHERE r.last_day = d.day AND account = ANY($1)
        UNION ALL
        SELECT r FROM runs r WHERE d.has_person AND r.last_day = d.day AND user_id = $2 AND (account = ANY($1)) IS NOT TRUE
        OFFSET 0
    ) r
    ORDER BY day DESC
$$;

-- The same for a caller's list of runs, which may have a filter by account and by user. It gives all that match and
-- may give more. The caller must have a limited scope, or one of the filters.
CREATE FUNCTION runs_in_scope(s scope, account integer, person integer, from_day date, to_day date)
RETURNS TABLE (day date, run runs) LANGUAGE sql STABLE AS $$
    SELECT * FROM runs_of(
        CASE WHEN $3 IS NOT NULL THEN NULL WHEN $2 IS NULL THEN nullif(($1).managed, '{}')
             WHEN sees_work($1, $2, NULL) THEN ARRAY[$2] END,
        CASE WHEN $3 IS NOT NULL THEN $3
             WHEN $2 IS NULL OR sees_work($1, $2, NULL) IS NOT TRUE THEN nullif(($1).user_id, 0) END, $4, $5)
$$;

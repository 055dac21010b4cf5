-- What still stands of the entries that altered each run. A run's refund_share is the sum of its standing
-- shares, up to the whole, and a moved run pays the account of its last standing move.
CREATE VIEW standing_corrections AS
SELECT h.cluster, h.job, h.key_time, h.step, h.entry, e.kind, e.account,
    CASE WHEN e.kind = 'refund' THEN round((e.detail ->> 'share')::numeric * 3600000)::bigint END AS share
FROM run_history h JOIN entries e ON e.id = h.entry
WHERE e.undoes IS NULL AND NOT EXISTS (SELECT FROM entries u WHERE u.undoes = e.id);

-- An old entry may name an account that has since been merged into another.
CREATE FUNCTION account_after_merges(id integer) RETURNS integer LANGUAGE sql STABLE STRICT AS $$
    WITH RECURSIVE chain AS (
        SELECT a.id, a.merged_into FROM accounts a WHERE a.id = $1
        UNION SELECT a.id, a.merged_into FROM accounts a JOIN chain ON a.id = chain.merged_into
    )
    SELECT chain.id FROM chain WHERE merged_into IS NULL
$$;

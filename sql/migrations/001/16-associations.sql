-- Each user's place in a cluster's Slurm accounts, as last read. One Slurm account may pay several of the ledger's.
CREATE TABLE associations (
    user_id integer NOT NULL REFERENCES users,
    cluster smallint NOT NULL REFERENCES clusters,
    slurm_account text NOT NULL,
    account integer NOT NULL REFERENCES accounts,
    is_default boolean NOT NULL,
    qos text[] NOT NULL,
    default_qos text,
    PRIMARY KEY (user_id, cluster, slurm_account, account)
);

-- An account and all that stand above it.
CREATE FUNCTION account_lineage(id integer) RETURNS SETOF integer LANGUAGE sql STABLE STRICT AS $$
    WITH RECURSIVE up (id) AS (
        SELECT $1 UNION SELECT a.parent FROM accounts a JOIN up USING (id) WHERE a.parent IS NOT NULL
    )
    SELECT id FROM up
$$;

-- A document with `pattern` replaced in its strings. Keys stay.
CREATE FUNCTION redacted(document jsonb, pattern text, replacement text) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE jsonb_typeof(document)
        WHEN 'string' THEN to_jsonb(regexp_replace(document #>> '{}', pattern, replacement, 'gi'))
        WHEN 'array' THEN (SELECT coalesce(jsonb_agg(redacted(value, pattern, replacement) ORDER BY ordinality), '[]')
                           FROM jsonb_array_elements(document) WITH ORDINALITY)
        WHEN 'object' THEN (SELECT coalesce(jsonb_object_agg(key, redacted(value, pattern, replacement)), '{}')
                            FROM jsonb_each(document))
        ELSE document END;
END
$$;

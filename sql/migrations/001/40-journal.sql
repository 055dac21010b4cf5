-- Admins' acts. A correction is a new entry. People are named by id, also in `detail`, so that they can be erased.
CREATE TABLE entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    undoes bigint,
    -- Who: a token, a signed-in user, both, or neither where allotd itself acted.
    token_id integer,
    user_id integer,
    account integer,
    resource smallint,
    kind text NOT NULL,
    reason text,
    detail jsonb NOT NULL
);
CREATE INDEX ON entries (account, id);
CREATE UNIQUE INDEX entries_undone_once ON entries (undoes) WHERE undoes IS NOT NULL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is never edited: correct it with a new entry', TG_TABLE_NAME;
END
$$;
-- The one exception: an erasure takes a person's name out of what admins typed.
CREATE TRIGGER entries_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON entries
    FOR EACH STATEMENT WHEN (current_setting('allot.erasing', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_change();

-- For an erasure: a document with `pattern` replaced in its strings. Keys stay.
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

-- What still stands of the entries that altered each run. A run's refund_share is the sum of its standing
-- shares, up to the whole, and a moved run pays the account of its last standing move.
CREATE VIEW standing_corrections AS
SELECT h.cluster, h.job, h.key_time, h.step, h.entry, e.kind, e.account,
    CASE WHEN e.kind = 'refund' THEN round((e.detail ->> 'share')::numeric * 3600000)::bigint END AS share
FROM run_history h JOIN entries e ON e.id = h.entry
WHERE e.undoes IS NULL AND NOT EXISTS (SELECT FROM entries u WHERE u.undoes = e.id);

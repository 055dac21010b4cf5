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

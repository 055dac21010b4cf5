-- In lower case, so that they are not lowered again for each name.
UPDATE tokens SET patterns = lower(patterns::text)::text[];

-- Whether a token with these patterns may see the account of this name.
CREATE FUNCTION token_covers(patterns text[], account text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN patterns IS NULL OR lower(account) LIKE ANY(patterns);

-- Those of the uid's groups that the settings name as admins or readers, with commas between. Null for none.
ALTER TABLE uids ADD groups text;

-- Set where the person was staff by a cluster's group, which each request checks again.
ALTER TABLE sessions ADD uid bigint, ADD uid_clusters smallint[];

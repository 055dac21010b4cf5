-- In lower case, so that they are not lowered again for each name.
UPDATE tokens SET patterns = lower(patterns::text)::text[];

-- Whether a token with these patterns may see the account of this name.
CREATE FUNCTION token_covers(patterns text[], account text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN patterns IS NULL OR lower(account) LIKE ANY(patterns);

-- For the statement that identifies every caller. PostgreSQL would open a sub-select's tables on each call, though most
-- callers need none of them. It does not call a STRICT function on null, and PL/pgSQL keeps its plans.
CREATE FUNCTION is_manager(account integer, person integer) RETURNS boolean LANGUAGE plpgsql STABLE STRICT AS $$
    BEGIN RETURN (SELECT bool_or(role = 'manager') FROM account_roles m WHERE (m.account, m.user_id) = ($1, $2)); END
$$;
CREATE FUNCTION cluster_name(smallint) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
    BEGIN RETURN (SELECT name FROM clusters WHERE id = $1); END
$$;
CREATE FUNCTION user_name(integer) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
    BEGIN RETURN (SELECT name FROM users WHERE id = $1); END
$$;
CREATE FUNCTION user_named(text) RETURNS integer LANGUAGE plpgsql STABLE STRICT AS $$
    BEGIN RETURN (SELECT id FROM users WHERE name = $1); END
$$;

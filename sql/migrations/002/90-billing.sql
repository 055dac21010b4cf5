-- A price counts billionths of the currency. A sum of money counts the currency's smallest unit.
ALTER TABLE ledger
    -- Both as the settings have them.
    ADD currency text,
    ADD invoice_sender text;

CREATE FUNCTION money_text(money numeric, decimals integer) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN round(money * 0.1 ^ decimals, decimals)::text;

-- The prices that stand. Undoing an entry deletes its row.
CREATE TABLE prices (
    entry bigint PRIMARY KEY,
    list text NOT NULL,
    resource smallint NOT NULL,
    starts date NOT NULL,
    price bigint NOT NULL CHECK (price >= 0)
);
CREATE INDEX ON prices (list, resource, starts, entry);

CREATE FUNCTION price_on(list text, resource smallint, day date) RETURNS bigint LANGUAGE sql STABLE
    RETURN (SELECT price FROM prices p WHERE (p.list, p.resource) = ($1, $2) AND starts <= $3
            ORDER BY starts DESC, entry DESC LIMIT 1);

-- The changes of customers' terms that stand. Likewise.
CREATE TABLE terms (
    entry bigint NOT NULL,
    account integer NOT NULL,
    starts date NOT NULL,
    -- Whether the admin named the day.
    is_dated boolean NOT NULL,
    -- Any of price_list, billing_code, monthly_limit and invoice_language. A null price_list ends the billing.
    changes jsonb NOT NULL,
    PRIMARY KEY (entry, starts)
);
CREATE INDEX ON terms (account);

-- The resources that have a price on any list that a customer has had.
CREATE VIEW priced_pools AS
SELECT t.account, p.resource, p.list
FROM terms t JOIN accounts a ON a.id = t.account JOIN prices p ON p.list = t.changes ->> 'price_list' WHERE a.merged_into IS NULL;

CREATE FUNCTION term_on(account integer, name text, day date) RETURNS text LANGUAGE sql STABLE
    RETURN (SELECT changes ->> $2 FROM terms t WHERE t.account = $1 AND changes ? $2 AND starts <= $3
            ORDER BY starts DESC, entry DESC LIMIT 1);

-- The days on which an account is billed. `ends` is null where they go on. Inside a branch only the top is billed.
CREATE FUNCTION billed_periods(account integer) RETURNS TABLE (starts date, ends date, list text)
LANGUAGE sql STABLE ROWS 2 AS $$
    SELECT day, next - 1, list FROM (
        SELECT day, lead(day) OVER (ORDER BY day) AS next, term_on($1, 'price_list', day) AS list
        FROM (SELECT t.starts FROM terms t WHERE t.account = $1 AND changes ? 'price_list'
              UNION SELECT unnest(ARRAY[l.starts, l.ends + 1]) FROM branch_links l WHERE below = $1) d (day)
        WHERE isfinite(day)) p
    WHERE list IS NOT NULL
      AND NOT EXISTS (SELECT FROM branch_links l WHERE below = $1 AND day BETWEEN l.starts AND l.ends OFFSET 0)
$$;

-- A month is named by its first day.
CREATE TABLE closings (
    month date PRIMARY KEY CHECK (extract(day FROM month) = 1),
    entry bigint NOT NULL UNIQUE,
    issued_on date NOT NULL,
    currency text NOT NULL,
    decimals smallint NOT NULL,
    sender text,
    -- Of its invoices, for the audit.
    digest bytea NOT NULL
);

-- Names are as they were at the closing.
CREATE TABLE invoices (
    number integer PRIMARY KEY CHECK (number > 0),
    month date NOT NULL,
    account integer NOT NULL,
    account_name text NOT NULL,
    title text,
    billing_code text,
    language text NOT NULL,
    total numeric NOT NULL,
    UNIQUE (account, month)
);
CREATE INDEX ON invoices (month, number);

CREATE TABLE invoice_lines (
    invoice integer NOT NULL,
    place integer NOT NULL,
    kind text NOT NULL CHECK (kind IN ('usage', 'adjustment')),
    first_day date NOT NULL,
    last_day date NOT NULL,
    resource smallint NOT NULL,
    resource_name text NOT NULL,
    unit text,
    -- Before the allowance. Null in an adjustment.
    used numeric,
    quantity numeric NOT NULL,
    price bigint NOT NULL CHECK (price >= 0),
    amount numeric NOT NULL,
    PRIMARY KEY (invoice, place)
);

-- The columns are named, so that a new one changes no digest. Days are numbers, so that DateStyle changes none either.
CREATE FUNCTION invoices_digest(month date) RETURNS bytea LANGUAGE sql STABLE
    RETURN (SELECT sha256(convert_to(coalesce(string_agg(concat(
                (number, account, account_name, title, billing_code, language, total),
                (SELECT string_agg((place, kind, first_day - $1, last_day - $1, resource, resource_name, unit, used, quantity,
                                    price, amount)::text, '' ORDER BY place)
                 FROM invoice_lines WHERE invoice = number)), '' ORDER BY number), ''), 'UTF8'))
            FROM invoices i WHERE i.month = $1);

CREATE TRIGGER closings_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON closings
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER invoices_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON invoices
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER invoice_lines_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON invoice_lines
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- A closing writes its own row last. From then on nothing can be added to its month.
CREATE FUNCTION refuse_addition() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    earliest date;
BEGIN
    IF TG_TABLE_NAME = 'invoices' THEN
        earliest = (SELECT min(month) FROM added);
    ELSE
        earliest = (SELECT min(coalesce((SELECT month FROM invoices WHERE number = invoice), '-infinity')) FROM added);
    END IF;
    IF earliest <= (SELECT max(month) FROM closings) THEN
        RAISE EXCEPTION '% of a closed month is never edited: the next invoice corrects it', TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER closed_months_are_whole AFTER INSERT ON invoices REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_addition();
CREATE TRIGGER closed_invoices_are_whole AFTER INSERT ON invoice_lines REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_addition();

-- The first billed day that no closing covers. Null where there is none.
CREATE FUNCTION first_unclosed_day() RETURNS date LANGUAGE sql STABLE
    RETURN (SELECT min(greatest(p.starts, c.open_from))
            FROM (SELECT (max(month) + interval '1 month')::date AS open_from FROM closings) c,
                accounts a, billed_periods(a.id) p
            WHERE a.id IN (SELECT account FROM terms) AND a.merged_into IS NULL AND (p.ends < c.open_from) IS NOT TRUE);

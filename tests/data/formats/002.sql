SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.scope AS (
	accounts integer[],
	managed integer[],
	user_id integer,
	within integer[]
);

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.accounts (
    id integer NOT NULL,
    name text NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    parent integer,
    parent_source smallint,
    merged_into integer,
    revision integer DEFAULT 1 NOT NULL,
    title text,
    contact text,
    tags text[] DEFAULT '{}'::text[] NOT NULL,
    outside_id text,
    includes_children boolean DEFAULT false NOT NULL,
    parent_from date DEFAULT '-infinity'::date NOT NULL,
    made_by_manager boolean DEFAULT false NOT NULL,
    CONSTRAINT accounts_state_check CHECK ((state = ANY (ARRAY['open'::text, 'suspended'::text, 'closed'::text])))
)
WITH (fillfactor='40');

CREATE FUNCTION public.account_after_merges(id integer) RETURNS integer
    LANGUAGE sql STABLE STRICT
    RETURN (SELECT COALESCE(a.merged_into, a.id) AS "coalesce" FROM public.accounts a WHERE (a.id = account_after_merges.id));

CREATE FUNCTION public.account_lineage(id integer) RETURNS SETOF integer
    LANGUAGE sql STABLE STRICT
    AS $_$
    WITH RECURSIVE up (id) AS (
        SELECT $1 UNION SELECT a.parent FROM accounts a JOIN up USING (id) WHERE a.parent IS NOT NULL
    )
    SELECT id FROM up
$_$;

CREATE FUNCTION public.billed_periods(account integer) RETURNS TABLE(starts date, ends date, list text)
    LANGUAGE sql STABLE ROWS 2
    AS $_$
    SELECT day, next - 1, list FROM (
        SELECT day, lead(day) OVER (ORDER BY day) AS next, term_on($1, 'price_list', day) AS list
        FROM (SELECT t.starts FROM terms t WHERE t.account = $1 AND changes ? 'price_list'
              UNION SELECT unnest(ARRAY[l.starts, l.ends + 1]) FROM branch_links l WHERE below = $1) d (day)
        WHERE isfinite(day)) p
    WHERE list IS NOT NULL
      AND NOT EXISTS (SELECT FROM branch_links l WHERE below = $1 AND day BETWEEN l.starts AND l.ends OFFSET 0)
$_$;

CREATE FUNCTION public.branch_top(id integer) RETURNS integer
    LANGUAGE sql STABLE STRICT
    AS $_$
    WITH RECURSIVE up AS (
        SELECT id, parent, includes_children, 0 AS depth FROM accounts WHERE id = $1
        UNION ALL
        SELECT a.*, up.depth + 1
        FROM up, LATERAL (SELECT id, parent, includes_children FROM accounts WHERE id = up.parent OFFSET 0) a
    )
    SELECT id FROM up WHERE includes_children ORDER BY depth DESC LIMIT 1
$_$;

CREATE FUNCTION public.cluster_name(smallint) RETURNS text
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
    BEGIN RETURN (SELECT name FROM clusters WHERE id = $1); END
$_$;

CREATE FUNCTION public.counted_accounts(id integer) RETURNS TABLE(account integer, starts date, ends date)
    LANGUAGE sql STABLE
    AS $_$
    SELECT $1, date '-infinity', date 'infinity' UNION ALL SELECT below, starts, ends FROM branch_links WHERE above = $1
$_$;

CREATE TABLE public.closings (
    month date NOT NULL,
    entry bigint NOT NULL,
    issued_on date NOT NULL,
    currency text NOT NULL,
    decimals smallint NOT NULL,
    sender text,
    digest bytea NOT NULL,
    CONSTRAINT closings_month_check CHECK ((EXTRACT(day FROM month) = (1)::numeric))
);

CREATE TABLE public.terms (
    entry bigint NOT NULL,
    account integer NOT NULL,
    starts date NOT NULL,
    is_dated boolean NOT NULL,
    changes jsonb NOT NULL
);

CREATE FUNCTION public.first_unclosed_day() RETURNS date
    LANGUAGE sql STABLE
    RETURN (SELECT min(GREATEST(p.starts, c.open_from)) AS min FROM (SELECT ((max(closings.month) + '1 mon'::interval))::date AS open_from FROM public.closings) c, public.accounts a, LATERAL public.billed_periods(a.id) p(starts, ends, list) WHERE ((a.id IN (SELECT terms.account FROM public.terms)) AND (a.merged_into IS NULL) AND ((p.ends < c.open_from) IS NOT TRUE)));

CREATE TABLE public.invoice_lines (
    invoice integer NOT NULL,
    place integer NOT NULL,
    kind text NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    resource smallint NOT NULL,
    resource_name text NOT NULL,
    unit text,
    used numeric,
    quantity numeric NOT NULL,
    price bigint NOT NULL,
    amount numeric NOT NULL,
    CONSTRAINT invoice_lines_kind_check CHECK ((kind = ANY (ARRAY['usage'::text, 'adjustment'::text]))),
    CONSTRAINT invoice_lines_price_check CHECK ((price >= 0))
);

CREATE TABLE public.invoices (
    number integer NOT NULL,
    month date NOT NULL,
    account integer NOT NULL,
    account_name text NOT NULL,
    title text,
    billing_code text,
    language text NOT NULL,
    total numeric NOT NULL,
    CONSTRAINT invoices_number_check CHECK ((number > 0))
);

CREATE FUNCTION public.invoices_digest(month date) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN (SELECT sha256(convert_to(COALESCE(string_agg(concat(ROW(i.number, i.account, i.account_name, i.title, i.billing_code, i.language, i.total), (SELECT string_agg((ROW(invoice_lines.place, invoice_lines.kind, (invoice_lines.first_day - invoices_digest.month), (invoice_lines.last_day - invoices_digest.month), invoice_lines.resource, invoice_lines.resource_name, invoice_lines.unit, invoice_lines.used, invoice_lines.quantity, invoice_lines.price, invoice_lines.amount))::text, ''::text ORDER BY invoice_lines.place) AS string_agg FROM public.invoice_lines WHERE (invoice_lines.invoice = i.number))), ''::text ORDER BY i.number), ''::text), 'UTF8'::name)) AS sha256 FROM public.invoices i WHERE (i.month = invoices_digest.month));

CREATE FUNCTION public.is_manager(account integer, person integer) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
    BEGIN RETURN (SELECT bool_or(role = 'manager') FROM account_roles m WHERE (m.account, m.user_id) = ($1, $2)); END
$_$;

CREATE FUNCTION public.is_of_job(job bigint, other_job bigint, named bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT job = named OR other_job = named
        OR CASE WHEN named > 0 THEN job BETWEEN -(named << 23) - 8388607 AND -(named << 23)
                                    OR other_job BETWEEN -(named << 23) - 8388607 AND -(named << 23)
                ELSE false END
$$;

CREATE FUNCTION public.is_read_through(instant timestamp with time zone, complete_through timestamp with time zone, until date, timezone text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (((complete_through + '00:00:01'::interval) >= LEAST(instant, (((until + 1))::timestamp without time zone AT TIME ZONE timezone))) IS TRUE);

CREATE FUNCTION public.key_field(key text, place integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN NULLIF(split_part(key, chr(31), place), chr(30));

CREATE FUNCTION public.kind_role(kind smallint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN (kind / 1000);

CREATE FUNCTION public.kind_size(kind smallint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN ((kind / 100) % 10);

CREATE FUNCTION public.kind_state(kind smallint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN ((kind)::integer % 100);

CREATE FUNCTION public.limit_is_looser(kind text, value jsonb, bound jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((bound IS NOT NULL) AND ((value IS NULL) OR CASE kind WHEN 'state'::text THEN (array_position('{open,suspended,closed}'::text[], (value ->> 'state'::text)) < array_position('{open,suspended,closed}'::text[], (bound ->> 'state'::text))) WHEN 'cap'::text THEN (((value -> 'is_monthly'::text) <> (bound -> 'is_monthly'::text)) OR ((value -> 'amount'::text) > (bound -> 'amount'::text))) WHEN 'budget'::text THEN (EXISTS (SELECT FROM (jsonb_each(limit_is_looser.value) v(key, value) FULL JOIN jsonb_each(limit_is_looser.bound) b(key, value) USING (key)) WHERE (((v.value -> 'terms'::text) IS DISTINCT FROM (b.value -> 'terms'::text)) OR ((v.value -> 'amount'::text) > (b.value -> 'amount'::text))))) ELSE false END));

CREATE FUNCTION public.money_text(money numeric, decimals integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (round((money * (0.1 ^ (decimals)::numeric)), decimals))::text;

CREATE FUNCTION public.name_on_cluster(name text, realm text, all_realms text[]) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ("right"(name, (length(realm) + 1)) = ('@'::text || realm)) THEN "left"(name, ((- length(realm)) - 1)) WHEN ((realm IS NULL) AND ((strpos(name, '@'::text) = 0) OR ("substring"(name, '[^@]*$'::text) <> ALL (all_realms)))) THEN name ELSE NULL::text END;

CREATE FUNCTION public.next_version(version bigint) RETURNS bigint
    LANGUAGE sql
    RETURN GREATEST((version + 1), ((date_part('epoch'::text, clock_timestamp()) * (1000000)::double precision))::bigint);

CREATE FUNCTION public.parent_days(id integer) RETURNS TABLE(parent integer, starts date, ends date)
    LANGUAGE sql STABLE
    AS $_$
    SELECT min(parent), starts, coalesce(lead(starts) OVER (ORDER BY starts) - 1, 'infinity')
    FROM (SELECT parent, starts FROM account_parents WHERE account = $1
          UNION ALL SELECT NULL, ends + 1 FROM former_parents WHERE account = $1
          UNION ALL SELECT NULL, '-infinity') changes
    GROUP BY starts
$_$;

CREATE FUNCTION public.period_of(kind text, day date) RETURNS date
    LANGUAGE sql IMMUTABLE
    RETURN (date_trunc(kind, (day)::timestamp without time zone))::date;

CREATE TABLE public.prices (
    entry bigint NOT NULL,
    list text NOT NULL,
    resource smallint NOT NULL,
    starts date NOT NULL,
    price bigint NOT NULL,
    CONSTRAINT prices_price_check CHECK ((price >= 0))
);

CREATE FUNCTION public.price_on(list text, resource smallint, day date) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT p.price FROM public.prices p WHERE (((p.list = price_on.list) AND (p.resource = price_on.resource)) AND (p.starts <= price_on.day)) ORDER BY p.starts DESC, p.entry DESC LIMIT 1);

CREATE FUNCTION public.redacted(document jsonb, pattern text, replacement text) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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

CREATE FUNCTION public.refuse_addition() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% is never edited: correct it with a new entry', TG_TABLE_NAME;
END
$$;

CREATE TABLE public.runs (
    job bigint NOT NULL,
    other_job bigint,
    key_time bigint NOT NULL,
    submit_at bigint,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    energy_j bigint,
    cpu_used_s bigint,
    mem_peak_kib bigint,
    amount_1 bigint,
    amount_2 bigint,
    elapsed_s integer,
    limit_s integer,
    last_day date NOT NULL,
    account integer,
    user_id integer NOT NULL,
    partition_qos integer NOT NULL,
    source_account integer NOT NULL,
    job_resources integer NOT NULL,
    tariff integer NOT NULL,
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    more_charges bigint[],
    gpu_used_s bigint,
    deferred_s bigint
);

CREATE FUNCTION public.run_charges(r public.runs) RETURNS TABLE(resource smallint, amount bigint)
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT r.resource_1, r.amount_1 WHERE r.resource_1 IS NOT NULL
    UNION ALL SELECT r.resource_2, r.amount_2 WHERE r.resource_2 IS NOT NULL
    UNION ALL SELECT r.more_charges[i]::smallint, r.more_charges[i + 1]
              FROM generate_series(1, cardinality(r.more_charges), 2) i WHERE r.more_charges IS NOT NULL
$$;

CREATE FUNCTION public.runs_in_scope(s public.scope, account integer, person integer, from_day date, to_day date) RETURNS TABLE(day date, run public.runs)
    LANGUAGE sql STABLE
    AS $_$
    SELECT * FROM runs_of(
        CASE WHEN $3 IS NOT NULL THEN NULL WHEN $2 IS NULL THEN nullif(($1).managed, '{}')
             WHEN sees_work($1, $2, NULL) THEN ARRAY[$2] END,
        CASE WHEN $3 IS NOT NULL THEN $3
             WHEN $2 IS NULL OR sees_work($1, $2, NULL) IS NOT TRUE THEN nullif(($1).user_id, 0) END, $4, $5)
$_$;

CREATE FUNCTION public.runs_of(accounts integer[], person integer, from_day date, to_day date) RETURNS TABLE(day date, run public.runs)
    LANGUAGE sql STABLE
    AS $_$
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
$_$;

CREATE FUNCTION public.sees_account(s public.scope, account integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((s).accounts IS NULL) OR (account = ANY ((s).accounts)));

CREATE FUNCTION public.sees_work(s public.scope, account integer, person integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((s).managed IS NULL) OR ((cardinality((s).managed) > 0) AND (account = ANY ((s).managed))) OR ((person = NULLIF((s).user_id, 0)) AND (((s).within IS NULL) OR (account = ANY ((s).within)))));

CREATE FUNCTION public.short_list(names text[]) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN (array_to_string((names)[:10], ', '::text) || CASE WHEN (cardinality(names) > 10) THEN format(' and %s more'::text, (cardinality(names) - 10)) ELSE ''::text END);

CREATE FUNCTION public.subtree(id integer) RETURNS SETOF integer
    LANGUAGE sql STABLE
    AS $_$
    WITH RECURSIVE down (id) AS (
        SELECT $1 UNION SELECT a.id FROM down d, LATERAL (SELECT id FROM accounts WHERE parent = d.id OFFSET 0) a
    )
    SELECT id FROM down
$_$;

CREATE FUNCTION public.subtree_days(id integer) RETURNS TABLE(account integer, starts date, ends date)
    LANGUAGE sql STABLE ROWS 50
    AS $_$
    WITH RECURSIVE down (account, starts, ends) AS (
        SELECT $1, date '-infinity', date 'infinity'
        UNION ALL
        SELECT p.account, greatest(d.starts, p.starts), least(d.ends, p.ends)
        FROM down d, LATERAL (SELECT * FROM account_parents WHERE parent = d.account OFFSET 0) p
        WHERE p.starts <= d.ends AND d.starts <= p.ends AND p.account <> $1
    )
    SELECT * FROM down
$_$;

CREATE FUNCTION public.term_on(account integer, name text, day date) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT (t.changes ->> term_on.name) FROM public.terms t WHERE ((t.account = term_on.account) AND (t.changes ? term_on.name) AND (t.starts <= term_on.day)) ORDER BY t.starts DESC, t.entry DESC LIMIT 1);

CREATE FUNCTION public.token_covers(patterns text[], account text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((patterns IS NULL) OR (lower(account) ~~ ANY (patterns)));

CREATE FUNCTION public.user_name(integer) RETURNS text
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
    BEGIN RETURN (SELECT name FROM users WHERE id = $1); END
$_$;

CREATE FUNCTION public.user_named(text) RETURNS integer
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
    BEGIN RETURN (SELECT id FROM users WHERE name = $1); END
$_$;

CREATE TABLE public.entries (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    undoes bigint,
    token_id integer,
    user_id integer,
    account integer,
    resource smallint,
    kind text NOT NULL,
    reason text,
    detail jsonb NOT NULL
);

CREATE TABLE public.grants (
    id bigint NOT NULL,
    account integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    starts date NOT NULL,
    ends date,
    carry_debt boolean DEFAULT false NOT NULL,
    rate numeric,
    slice_months smallint DEFAULT 0 NOT NULL,
    slice_carry smallint DEFAULT 0 NOT NULL,
    slice_borrow smallint DEFAULT 0 NOT NULL,
    is_revoked boolean DEFAULT false NOT NULL,
    reference text,
    revision integer DEFAULT 1 NOT NULL,
    has_equal_slices boolean DEFAULT false NOT NULL,
    CONSTRAINT grants_amount_check CHECK ((amount >= (0)::numeric)),
    CONSTRAINT grants_check CHECK ((ends >= starts))
);

CREATE TABLE public.member_caps (
    account integer NOT NULL,
    user_id integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    is_monthly boolean DEFAULT false NOT NULL,
    revision bigint NOT NULL,
    CONSTRAINT member_caps_amount_check CHECK ((amount >= (0)::numeric))
);

CREATE TABLE public.members (
    account integer NOT NULL,
    user_id integer NOT NULL,
    role text NOT NULL,
    cluster smallint DEFAULT 0 NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['member'::text, 'manager'::text])))
);

CREATE VIEW public.account_limits AS
 SELECT a.id AS account,
    'state'::text AS kind,
    0 AS resource,
    0 AS user_id,
    jsonb_build_object('state', a.state, 'entry', ( SELECT max(e.id) AS max
           FROM public.entries e
          WHERE ((e.account = a.id) AND (( SELECT entries.kind
                   FROM public.entries
                  WHERE (entries.id = COALESCE(e.undoes, e.id))) = ANY (ARRAY['suspend'::text, 'close'::text, 'reopen'::text]))))) AS value
   FROM public.accounts a
UNION ALL
 SELECT members.account,
    'manager'::text AS kind,
    0 AS resource,
    members.user_id,
    '{}'::jsonb AS value
   FROM public.members
  WHERE ((members.role = 'manager'::text) AND (members.cluster = 0))
UNION ALL
 SELECT member_caps.account,
    'cap'::text AS kind,
    member_caps.resource,
    member_caps.user_id,
    jsonb_build_object('amount', member_caps.amount, 'is_monthly', member_caps.is_monthly, 'revision', member_caps.revision) AS value
   FROM public.member_caps
UNION ALL
 SELECT grants.account,
    'budget'::text AS kind,
    grants.resource,
    0 AS user_id,
    jsonb_object_agg(grants.id, jsonb_build_object('amount', grants.amount, 'revision', grants.revision, 'terms', jsonb_build_array(grants.starts, grants.ends, grants.carry_debt, grants.slice_months, grants.slice_carry, grants.slice_borrow, grants.has_equal_slices))) AS value
   FROM public.grants
  WHERE (NOT grants.is_revoked)
  GROUP BY grants.account, grants.resource;

CREATE TABLE public.account_names (
    folded text NOT NULL,
    account integer NOT NULL,
    spelled text NOT NULL
);

CREATE TABLE public.former_parents (
    account integer NOT NULL,
    parent integer NOT NULL,
    starts date NOT NULL,
    ends date NOT NULL,
    CONSTRAINT former_parents_check CHECK ((ends >= starts))
);

CREATE VIEW public.account_parents AS
 SELECT accounts.id AS account,
    accounts.parent,
    accounts.parent_from AS starts,
    'infinity'::date AS ends
   FROM public.accounts
  WHERE (accounts.parent IS NOT NULL)
UNION ALL
 SELECT former_parents.account,
    former_parents.parent,
    former_parents.starts,
    former_parents.ends
   FROM public.former_parents;

CREATE TABLE public.branch_links (
    below integer NOT NULL,
    above integer NOT NULL,
    depth integer NOT NULL,
    starts date NOT NULL,
    ends date NOT NULL
);

CREATE VIEW public.account_roles AS
 SELECT members.account,
    members.user_id,
    members.role,
    members.account AS given_on,
    0 AS depth
   FROM public.members
UNION ALL
 SELECT l.below AS account,
    m.user_id,
    m.role,
    m.account AS given_on,
    l.depth
   FROM (public.members m
     JOIN public.branch_links l ON (((l.above = m.account) AND (l.ends = 'infinity'::date))))
  WHERE (m.role = 'manager'::text);

ALTER TABLE public.accounts ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.activity_months (
    account integer NOT NULL,
    day date NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    core_s bigint,
    gpu_s bigint,
    node_s bigint,
    cpu_given_s bigint,
    cpu_used_s bigint,
    mem_given_mib_s bigint,
    mem_used_mib_s bigint,
    gpu_given_s bigint,
    gpu_used_s bigint,
    time_given_s bigint,
    time_used_s bigint,
    doubtful_core_s bigint,
    energy_j bigint,
    wait_s bigint,
    runs_without_wait bigint
)
WITH (fillfactor='90');

CREATE TABLE public.associations (
    user_id integer NOT NULL,
    cluster smallint NOT NULL,
    slurm_account text NOT NULL,
    account integer NOT NULL,
    is_default boolean NOT NULL,
    qos text[] NOT NULL,
    default_qos text
);

CREATE TABLE public.resources (
    id smallint NOT NULL,
    name text NOT NULL,
    unit text
);

CREATE TABLE public.transfers (
    entry bigint NOT NULL,
    source bigint NOT NULL,
    received bigint NOT NULL,
    day date NOT NULL,
    amount numeric NOT NULL,
    CONSTRAINT transfers_amount_check CHECK ((amount > (0)::numeric))
);

CREATE VIEW public.awards AS
 SELECT g.id,
    g.account,
    g.resource,
    g.amount,
    g.starts,
    g.ends,
    g.carry_debt,
    g.rate,
    g.slice_months,
    g.slice_carry,
    g.slice_borrow,
    g.is_revoked,
    g.reference,
    g.revision,
    ( SELECT accounts.name
           FROM public.accounts
          WHERE (accounts.id = g.account)) AS account_name,
    ( SELECT resources.name
           FROM public.resources
          WHERE (resources.id = g.resource)) AS resource_name,
    ( SELECT COALESCE(sum(t.amount), (0)::numeric) AS "coalesce"
           FROM public.transfers t
          WHERE (t.source = g.id)) AS transferred,
    ( SELECT t.source
           FROM public.transfers t
          WHERE (t.received = g.id)) AS source,
    g.has_equal_slices
   FROM public.grants g;

CREATE TABLE public.branch_days (
    account integer NOT NULL,
    day date NOT NULL,
    resource smallint NOT NULL,
    used numeric NOT NULL,
    replaced numeric NOT NULL,
    opening numeric NOT NULL
)
WITH (fillfactor='70');

CREATE TABLE public.cap_alerts (
    account integer NOT NULL,
    user_id integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL
);

CREATE TABLE public.changed_runs (
    job bigint NOT NULL,
    other_job bigint,
    key_time bigint NOT NULL,
    submit_at bigint,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    energy_j bigint,
    cpu_used_s bigint,
    mem_peak_kib bigint,
    amount_1 bigint,
    amount_2 bigint,
    elapsed_s integer,
    limit_s integer,
    last_day date NOT NULL,
    account integer,
    user_id integer NOT NULL,
    partition_qos integer NOT NULL,
    source_account integer NOT NULL,
    job_resources integer NOT NULL,
    tariff integer NOT NULL,
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    more_charges bigint[],
    gpu_used_s bigint,
    deferred_s bigint
);

CREATE TABLE public.cluster_alerts (
    cluster smallint NOT NULL,
    kind text NOT NULL,
    mark text NOT NULL
);

CREATE TABLE public.cluster_days (
    day date NOT NULL,
    partition_qos integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL,
    kind smallint DEFAULT 0 NOT NULL,
    core_s bigint,
    gpu_s bigint,
    node_s bigint,
    cpu_given_s bigint,
    cpu_used_s bigint,
    mem_given_mib_s bigint,
    mem_used_mib_s bigint,
    gpu_given_s bigint,
    gpu_used_s bigint,
    time_given_s bigint,
    time_used_s bigint,
    doubtful_core_s bigint,
    energy_j bigint,
    wait_s bigint,
    runs_without_wait bigint
);

CREATE TABLE public.clusters (
    id smallint NOT NULL,
    name text NOT NULL,
    slurm_name text NOT NULL,
    source text NOT NULL,
    realm text,
    timezone text NOT NULL,
    until date,
    tariff integer DEFAULT 0 NOT NULL,
    resources smallint[] DEFAULT '{}'::smallint[] NOT NULL,
    policy jsonb DEFAULT '[]'::jsonb NOT NULL,
    has_default_prices boolean DEFAULT false NOT NULL,
    allows_set_default boolean DEFAULT false NOT NULL,
    runs bigint DEFAULT 0 NOT NULL,
    complete_from timestamp with time zone,
    complete_through timestamp with time zone,
    last_error text,
    cursor jsonb DEFAULT '{}'::jsonb NOT NULL,
    status jsonb DEFAULT '{}'::jsonb NOT NULL,
    is_configured boolean DEFAULT true NOT NULL,
    stall_seconds integer DEFAULT 900 NOT NULL,
    tariff_error text,
    co2_grams_per_kwh double precision,
    pue double precision DEFAULT 1 NOT NULL,
    partition_owners jsonb DEFAULT '{}'::jsonb NOT NULL,
    deleted_runs bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='20');

CREATE TABLE public.slurm_facts (
    cluster smallint NOT NULL,
    facts jsonb,
    read_at timestamp with time zone,
    changed_at timestamp with time zone,
    error text
);

CREATE VIEW public.cluster_rules AS
 SELECT c.id,
    c.name,
    c.source,
    c.is_configured,
    c.tariff,
    c.policy,
    c.realm,
    f.facts,
    f.read_at,
    f.error,
    concat(c.tableoid, ' ', c.id, ' ', c.tariff, c.policy, c.realm, ' ', EXTRACT(epoch FROM f.changed_at)) AS stamp
   FROM (public.clusters c
     LEFT JOIN public.slurm_facts f ON (((f.cluster = c.id) AND (c.source = ANY (ARRAY['slurmdbd'::text, 'sacct'::text])))));

CREATE TABLE public.cluster_sizes (
    cluster smallint NOT NULL,
    starts timestamp with time zone NOT NULL,
    ends timestamp with time zone NOT NULL,
    cores bigint NOT NULL,
    gpus bigint NOT NULL
);

ALTER TABLE public.clusters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.clusters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.deleted_run_keys (
    cluster smallint NOT NULL,
    last_day date NOT NULL,
    hashes bigint[] NOT NULL
);

CREATE TABLE public.enforced_limits (
    cluster smallint NOT NULL,
    is_hook boolean NOT NULL,
    account_name text NOT NULL,
    user_name text NOT NULL,
    partition text NOT NULL,
    limit_name text NOT NULL,
    account integer NOT NULL,
    resource smallint NOT NULL,
    user_id integer NOT NULL,
    stage smallint NOT NULL,
    state smallint NOT NULL,
    replaced bigint NOT NULL,
    tariff integer,
    shared_with bigint DEFAULT 0 NOT NULL,
    set_at timestamp with time zone,
    value bigint DEFAULT 0 NOT NULL,
    previous bigint DEFAULT 0 NOT NULL
);

CREATE TABLE public.enforcement (
    cluster smallint NOT NULL,
    mode text NOT NULL,
    is_paused boolean DEFAULT false NOT NULL,
    confirmed text[] DEFAULT '{}'::text[] NOT NULL,
    is_backfilling boolean DEFAULT false NOT NULL,
    checked_at timestamp with time zone,
    pass_ms integer,
    last_error text,
    steps_changed_at timestamp with time zone,
    CONSTRAINT enforcement_mode_check CHECK ((mode = ANY (ARRAY['off'::text, 'dry-run'::text, 'on'::text])))
)
WITH (fillfactor='20');

CREATE VIEW public.enforcement_problems AS
 SELECT e.cluster,
        CASE
            WHEN c.is_configured THEN e.last_error
            WHEN (c.id IN ( SELECT enforced_limits.cluster
               FROM public.enforced_limits)) THEN (('the cluster is not in the settings, but limits that allot set are still in force. Add its section again, and run `allot enforce release --all --cluster '::text || c.name) || '`'::text)
            ELSE NULL::text
        END AS problem
   FROM (public.enforcement e
     JOIN public.clusters c ON ((c.id = e.cluster)));

CREATE TABLE public.enforcement_steps (
    cluster smallint NOT NULL,
    place integer NOT NULL,
    account integer,
    resource smallint,
    user_id integer,
    account_name text,
    wanted text NOT NULL,
    status text NOT NULL,
    is_hook boolean NOT NULL,
    slurm_account text,
    partition text,
    limit_name text,
    actual bigint,
    replaced bigint,
    cause text,
    reason text,
    note text,
    shares bigint
);

ALTER TABLE public.entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.events (
    id bigint NOT NULL,
    uid uuid DEFAULT gen_random_uuid() NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    kind text NOT NULL,
    account integer,
    resource smallint,
    cluster smallint,
    summary text NOT NULL,
    message text NOT NULL,
    detail jsonb NOT NULL,
    user_id integer
);

ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.expired_entries (
    entry bigint NOT NULL
);

CREATE TABLE public.former_budgets (
    grant_id bigint NOT NULL
);

CREATE TABLE public.grant_revisions (
    id bigint NOT NULL,
    account integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    starts date NOT NULL,
    ends date,
    carry_debt boolean NOT NULL,
    rate numeric,
    slice_months smallint NOT NULL,
    slice_carry smallint NOT NULL,
    slice_borrow smallint NOT NULL,
    is_revoked boolean NOT NULL,
    reference text,
    revision integer NOT NULL,
    entry bigint NOT NULL,
    part_of bigint,
    has_equal_slices boolean DEFAULT false NOT NULL
);

ALTER TABLE public.grants ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.grants_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.held_runs (
    cluster smallint NOT NULL,
    job bigint NOT NULL,
    key_time bigint NOT NULL,
    account integer,
    hold text NOT NULL,
    reason text NOT NULL
);

CREATE TABLE public.job_resources (
    id integer NOT NULL,
    key text NOT NULL
);

ALTER TABLE public.job_resources ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.job_resources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.ledger (
    is_only_row boolean DEFAULT true NOT NULL,
    timezone text NOT NULL,
    identity uuid DEFAULT gen_random_uuid() NOT NULL,
    names_version bigint DEFAULT 0 NOT NULL,
    activity_from date DEFAULT '1970-01-01'::date NOT NULL,
    runs_from date DEFAULT '1970-01-01'::date NOT NULL,
    keep_runs_days integer,
    currency text,
    invoice_sender text,
    CONSTRAINT ledger_is_only_row_check CHECK (is_only_row)
);

CREATE TABLE public.limit_settings (
    account integer NOT NULL,
    kind text NOT NULL,
    resource integer NOT NULL,
    user_id integer NOT NULL,
    id bigint NOT NULL,
    set_by integer NOT NULL,
    value jsonb
);

ALTER TABLE public.limit_settings ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.limit_settings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.manual_charges (
    entry bigint NOT NULL,
    account integer NOT NULL,
    user_id integer NOT NULL,
    day date NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    last_day date NOT NULL,
    reference text,
    sheet bigint,
    CONSTRAINT manual_charges_amount_check CHECK ((amount > (0)::numeric)),
    CONSTRAINT manual_charges_check CHECK ((last_day >= day))
);

CREATE VIEW public.manual_charge_days AS
 SELECT manual_charges.entry,
    manual_charges.account,
    manual_charges.resource,
    manual_charges.user_id,
    (manual_charges.day + n.n) AS day,
    manual_charges.day AS first_day,
    (div((manual_charges.amount * ((n.n + 1))::numeric), (((manual_charges.last_day - manual_charges.day) + 1))::numeric) - div((manual_charges.amount * (n.n)::numeric), (((manual_charges.last_day - manual_charges.day) + 1))::numeric)) AS amount
   FROM public.manual_charges,
    LATERAL generate_series(0, (manual_charges.last_day - manual_charges.day)) n(n);

ALTER TABLE public.member_caps ALTER COLUMN revision ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.member_caps_revision_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL,
    constraints text[] NOT NULL
);

CREATE TABLE public.minute_limits (
    cluster smallint NOT NULL,
    slurm_account text NOT NULL,
    set_on text NOT NULL,
    limits text NOT NULL
);

CREATE TABLE public.monthly_mails (
    account integer NOT NULL,
    month date NOT NULL
);

CREATE TABLE public.open_runs (
    cluster smallint NOT NULL,
    job bigint NOT NULL,
    key_time bigint NOT NULL,
    digest bigint NOT NULL,
    account integer,
    user_id integer NOT NULL,
    partition text,
    start_at bigint NOT NULL,
    seconds bigint NOT NULL,
    count integer NOT NULL,
    cpus bigint,
    mem_kib bigint,
    gpus bigint,
    resources smallint[] NOT NULL,
    amounts bigint[] NOT NULL,
    other_job bigint,
    name text,
    is_pbs boolean DEFAULT false NOT NULL,
    limit_s bigint,
    hold_reason text
);

CREATE TABLE public.openings (
    account integer NOT NULL,
    resource smallint NOT NULL,
    through date NOT NULL,
    amount numeric NOT NULL,
    entry bigint NOT NULL,
    is_debt boolean DEFAULT false NOT NULL,
    CONSTRAINT openings_amount_check CHECK ((amount >= (0)::numeric))
);

CREATE TABLE public.outbox (
    event bigint NOT NULL,
    address text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text
);

CREATE TABLE public.partition_qos (
    id integer NOT NULL,
    key text NOT NULL,
    partition text GENERATED ALWAYS AS (public.key_field(key, 1)) STORED,
    qos text GENERATED ALWAYS AS (public.key_field(key, 2)) STORED
);

ALTER TABLE public.partition_qos ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.partition_qos_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.pending_indexes (
    step integer NOT NULL,
    name text NOT NULL,
    definition text
);

CREATE TABLE public.pool_alerts (
    account integer NOT NULL,
    resource smallint NOT NULL,
    threshold integer NOT NULL,
    whole numeric NOT NULL,
    period_ends date,
    forecast_granted numeric NOT NULL,
    expires_on date
);

CREATE TABLE public.pool_days (
    account integer NOT NULL,
    day date NOT NULL,
    runs integer NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL
);

CREATE TABLE public.pool_months (
    account integer NOT NULL,
    day date NOT NULL,
    runs integer NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL
)
WITH (fillfactor='70');

CREATE TABLE public.pools (
    account integer NOT NULL,
    resource smallint NOT NULL
);

CREATE VIEW public.priced_pools AS
 SELECT t.account,
    p.resource,
    p.list
   FROM ((public.terms t
     JOIN public.accounts a ON ((a.id = t.account)))
     JOIN public.prices p ON ((p.list = (t.changes ->> 'price_list'::text))))
  WHERE (a.merged_into IS NULL);

CREATE TABLE public.provisioned (
    cluster smallint NOT NULL,
    slurm_account text NOT NULL,
    user_name text NOT NULL,
    user_id integer NOT NULL,
    account integer NOT NULL,
    stage smallint NOT NULL,
    begun_at timestamp with time zone DEFAULT now() NOT NULL,
    parent text NOT NULL,
    slurm_id bigint DEFAULT 0 NOT NULL,
    transaction bigint DEFAULT 0 NOT NULL,
    max_submit bigint DEFAULT '-1'::integer NOT NULL
);

CREATE TABLE public.provisioning (
    cluster smallint NOT NULL,
    mode text NOT NULL,
    checked_at timestamp with time zone,
    digest text,
    last_error text,
    CONSTRAINT provisioning_mode_check CHECK ((mode = ANY (ARRAY['off'::text, 'dry-run'::text, 'on'::text])))
)
WITH (fillfactor='20');

CREATE TABLE public.provisioning_steps (
    cluster smallint NOT NULL,
    place integer NOT NULL,
    account integer NOT NULL,
    user_id integer NOT NULL,
    slurm_account text,
    parent text,
    status text NOT NULL,
    note text
);

CREATE TABLE public.replies (
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    etag text,
    body json NOT NULL
);

CREATE TABLE public.reservation_periods (
    cluster smallint NOT NULL,
    start_at bigint NOT NULL,
    end_at bigint,
    read_at bigint DEFAULT 0 NOT NULL
);

CREATE TABLE public.reservations (
    cluster smallint NOT NULL,
    id bigint NOT NULL,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    is_paid boolean NOT NULL,
    slurm_account text,
    partition text,
    qos text,
    tres text,
    charged_through bigint DEFAULT 0 NOT NULL
);

ALTER TABLE public.resources ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.resources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.run_history (
    job bigint NOT NULL,
    other_job bigint,
    key_time bigint NOT NULL,
    submit_at bigint,
    start_at bigint NOT NULL,
    end_at bigint NOT NULL,
    energy_j bigint,
    cpu_used_s bigint,
    mem_peak_kib bigint,
    amount_1 bigint,
    amount_2 bigint,
    elapsed_s integer,
    limit_s integer,
    last_day date NOT NULL,
    account integer,
    user_id integer NOT NULL,
    partition_qos integer NOT NULL,
    source_account integer NOT NULL,
    job_resources integer NOT NULL,
    tariff integer NOT NULL,
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    more_charges bigint[],
    entry bigint NOT NULL,
    step bigint NOT NULL,
    gpu_used_s bigint,
    deferred_s bigint
);

CREATE SEQUENCE public.run_history_step_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.run_history_step_seq OWNED BY public.run_history.step;

CREATE TABLE public.seen_payers (
    account integer NOT NULL,
    user_id integer NOT NULL
);

CREATE TABLE public.sessions (
    digest text NOT NULL COLLATE pg_catalog."C",
    is_open boolean DEFAULT false NOT NULL,
    token_id integer,
    user_id integer,
    expires_at timestamp with time zone NOT NULL,
    uid bigint,
    uid_clusters smallint[],
    CONSTRAINT sessions_check CHECK (((user_id IS NOT NULL) OR (token_id IS NOT NULL)))
);

CREATE TABLE public.source_accounts (
    id integer NOT NULL,
    key text NOT NULL
);

ALTER TABLE public.source_accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.source_accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW public.standing_corrections AS
 SELECT h.cluster,
    h.job,
    h.key_time,
    h.step,
    h.entry,
    e.kind,
    e.account,
        CASE
            WHEN (e.kind = 'refund'::text) THEN (round((((e.detail ->> 'share'::text))::numeric * (3600000)::numeric)))::bigint
            ELSE NULL::bigint
        END AS share
   FROM (public.run_history h
     JOIN public.entries e ON ((e.id = h.entry)))
  WHERE ((e.undoes IS NULL) AND (NOT (EXISTS ( SELECT
           FROM public.entries u
          WHERE (u.undoes = e.id)))));

CREATE TABLE public.step_queue (
    id bigint NOT NULL,
    cluster smallint NOT NULL,
    first_end bigint NOT NULL,
    last_end bigint NOT NULL,
    runs integer NOT NULL,
    repeat_at timestamp with time zone
);

ALTER TABLE public.step_queue ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.step_queue_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.steps_queued (
    cluster smallint NOT NULL,
    since bigint NOT NULL
);

CREATE TABLE public.tariffs (
    id integer NOT NULL,
    text text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE public.tariffs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tariffs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.tasks (
    id bigint NOT NULL,
    cluster smallint NOT NULL,
    kind text NOT NULL,
    parameters jsonb NOT NULL,
    token_id integer,
    user_id integer,
    state text DEFAULT 'queued'::text NOT NULL,
    is_cancel_asked boolean DEFAULT false NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    total bigint,
    checkpoint jsonb,
    result jsonb,
    error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT tasks_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'done'::text, 'failed'::text, 'cancelled'::text])))
);

ALTER TABLE public.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.tokens (
    id integer NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    user_id integer,
    cluster smallint,
    accounts jsonb,
    patterns text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    last_used_at timestamp with time zone,
    CONSTRAINT tokens_check CHECK (((user_id IS NOT NULL) = (role = 'user'::text))),
    CONSTRAINT tokens_check1 CHECK (((cluster IS NOT NULL) = (role = 'ingest'::text))),
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'reader'::text, 'portal'::text, 'ingest'::text, 'user'::text])))
);

ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.users (
    id integer NOT NULL,
    name text NOT NULL,
    email text,
    erased_digest bytea,
    erased_at timestamp with time zone
);

CREATE VIEW public.told_events AS
 SELECT e.id,
    (e.uid)::text AS uid,
    e.at,
    e.kind,
    ( SELECT accounts.name
           FROM public.accounts
          WHERE (accounts.id = e.account)) AS account,
    ( SELECT resources.name
           FROM public.resources
          WHERE (resources.id = e.resource)) AS resource,
    ( SELECT clusters.name
           FROM public.clusters
          WHERE (clusters.id = e.cluster)) AS cluster,
    u.name AS "user",
    e.summary,
    concat((u.name || ': '::text), e.message) AS message,
    e.detail,
    e.account AS _account,
    e.user_id AS _user
   FROM (public.events e
     LEFT JOIN public.users u ON ((u.id = e.user_id)));

CREATE TABLE public.uids (
    cluster smallint NOT NULL,
    uid bigint NOT NULL,
    name text,
    looked_up_at timestamp with time zone,
    asked_at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL,
    groups text
);

CREATE TABLE public.usage_days (
    account integer NOT NULL,
    day date NOT NULL,
    user_id integer NOT NULL,
    partition_qos integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL,
    kind smallint DEFAULT 0 NOT NULL,
    core_s bigint,
    gpu_s bigint,
    node_s bigint,
    cpu_given_s bigint,
    cpu_used_s bigint,
    mem_given_mib_s bigint,
    mem_used_mib_s bigint,
    gpu_given_s bigint,
    gpu_used_s bigint,
    time_given_s bigint,
    time_used_s bigint,
    doubtful_core_s bigint,
    energy_j bigint,
    wait_s bigint,
    runs_without_wait bigint
);

CREATE TABLE public.used_credentials (
    digest text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE ONLY public.run_history ALTER COLUMN step SET DEFAULT nextval('public.run_history_step_seq'::regclass);

COPY public.account_names (folded, account, spelled) FROM stdin;
acme	1	acme
biology	2	biology
physics	3	physics
science	4	science
spent	5	spent
chemistry	6	chemistry
arts	7	arts
science-optics	8	science-optics
medicine	9	medicine
anatomy	10	anatomy
typo	6	typo
humanities	7	humanities
lab@far	12	lab@far
acoustics	13	acoustics
\.

COPY public.accounts (id, name, version, state, parent, parent_source, merged_into, revision, title, contact, tags, outside_id, includes_children, parent_from, made_by_manager) FROM stdin;
5	spent	1799037307218233	open	\N	\N	\N	1	\N	\N	{}	\N	f	-infinity	f
9	medicine	1799037307733161	open	\N	\N	\N	2	\N	\N	{}	\N	t	-infinity	f
10	anatomy	1799037307733080	open	9	0	\N	3	\N	\N	{}	\N	f	2026-09-01	f
11	typo	1799037307835435	open	\N	\N	6	2	\N	\N	{}	\N	f	-infinity	f
7	humanities	1799037308172835	open	\N	\N	\N	2	\N	\N	{}	\N	f	-infinity	f
2	biology	1799037308222279	open	4	1	\N	2	\N	\N	{}	\N	f	-infinity	f
8	science-optics	1799037307604630	open	4	0	\N	2	\N	\N	{}	\N	f	-infinity	t
1	acme	1799037308289251	open	\N	\N	\N	2	\N	\N	{}	\N	f	-infinity	f
6	chemistry	1799037308324236	open	\N	\N	\N	2	\N	\N	{}	\N	f	-infinity	f
3	physics	1799037312240540	open	4	1	\N	2	\N	\N	{}	\N	f	-infinity	f
4	science	1799037312240732	open	\N	\N	\N	2	Science	\N	{faculty}	\N	t	-infinity	f
12	lab@far	1799037308080258	open	\N	\N	\N	1	\N	\N	{}	\N	f	-infinity	f
13	acoustics	1799037308925695	open	\N	\N	\N	2	\N	\N	{}	\N	f	-infinity	f
\.

COPY public.activity_months (account, day, runs, cluster, core_s, gpu_s, node_s, cpu_given_s, cpu_used_s, mem_given_mib_s, mem_used_mib_s, gpu_given_s, gpu_used_s, time_given_s, time_used_s, doubtful_core_s, energy_j, wait_s, runs_without_wait) FROM stdin;
3	2026-05-01	1	1	28800	\N	3600	28800	1800	3686400	1843200	\N	\N	86400	3600	\N	\N	60	\N
1	2026-04-01	1	1	720000	\N	36000	720000	1800	36864000	18432000	\N	\N	86400	36000	\N	\N	60	\N
5	2026-04-01	1	1	72000	\N	3600	72000	1800	3686400	1843200	\N	\N	86400	3600	\N	\N	60	\N
2	2026-04-01	1	1	57600	7200	3600	57600	1800	471859200	1843200	\N	\N	86400	3600	\N	\N	60	\N
3	2026-04-01	1	1	5040000	\N	50400	5040000	933	51609600	25804800	\N	\N	100800	97200	\N	\N	60	\N
3	2026-03-01	0	1	4680000	\N	46800	4680000	867	47923200	23961600	\N	\N	\N	\N	\N	\N	\N	\N
1	2026-03-01	1	1	1440000	\N	36000	1440000	1800	36864000	18432000	\N	\N	86400	36000	\N	\N	60	\N
3	2025-02-01	1	1	10800	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
6	2027-01-01	1	1	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
12	2026-03-01	2	2	7200	\N	7200	\N	\N	\N	\N	\N	\N	172800	7200	\N	\N	120	\N
12	2027-01-01	1	2	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
7	2026-03-01	1	1	25200	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
6	2026-03-01	2	1	54000	\N	7200	\N	\N	\N	\N	\N	\N	172800	7200	\N	\N	120	\N
3	2027-01-01	1	1	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
\.

COPY public.associations (user_id, cluster, slurm_account, account, is_default, qos, default_qos) FROM stdin;
4	1	physics	3	f	{normal}	\N
1	1	biology	2	t	{normal}	\N
3	1	spent	5	f	{normal}	\N
2	1	biology	2	t	{normal}	\N
1	1	physics	3	f	{normal}	\N
3	1	acme	1	t	{normal}	\N
2	1	physics	3	f	{normal}	\N
4	1	biology	2	f	{normal}	\N
\.

COPY public.branch_days (account, day, resource, used, replaced, opening) FROM stdin;
4	2026-03-31	1	4680000000	0	0
4	2026-04-01	1	5040000000	0	0
4	2026-04-10	1	115200000	0	0
4	2026-05-02	1	28800000	0	0
4	2026-05-05	1	180000000	0	0
4	2026-04-10	2	7200000	0	0
4	2025-02-01	1	5400000	0	0
4	2027-01-04	1	3600000	0	0
\.

COPY public.branch_links (below, above, depth, starts, ends) FROM stdin;
2	4	1	-infinity	infinity
3	4	1	-infinity	infinity
8	4	1	-infinity	infinity
10	9	1	2026-09-01	infinity
10	4	1	-infinity	2026-08-31
\.

COPY public.cap_alerts (account, user_id, resource, amount) FROM stdin;
3	1	1	360000000
\.

COPY public.changed_runs (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, partition_qos, source_account, job_resources, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges, gpu_used_s, deferred_s) FROM stdin;
4	\N	1772535540	\N	1772535600	1772539200	\N	\N	\N	36000000	\N	3600	86400	2026-03-03	6	1	1	6	12	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
\.

COPY public.closings (month, entry, issued_on, currency, decimals, sender, digest) FROM stdin;
2026-03-01	39	2027-01-04	EUR	2	Example Computing Centre	\\x80bb87da4b15ff00cfe7cb1923f3909189d9eee15f4d353df9773403b1247a5d
2026-04-01	41	2027-01-04	EUR	2	Example Computing Centre	\\x6d8cf7d834e28380da184e93b8be0b19d6b8717d70a9e4dabacc46773a2184c4
\.

COPY public.cluster_alerts (cluster, kind, mark) FROM stdin;
2	held_runs	unknown_key
1	changed_runs	
\.

COPY public.cluster_days (day, partition_qos, runs, cluster, resource, charged, refunded, kind, core_s, gpu_s, node_s, cpu_given_s, cpu_used_s, mem_given_mib_s, mem_used_mib_s, gpu_given_s, gpu_used_s, time_given_s, time_used_s, doubtful_core_s, energy_j, wait_s, runs_without_wait) FROM stdin;
2026-05-05	1	1	1	1	180000000	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2026-05-02	1	1	1	1	28800000	0	1304	28800	\N	3600	28800	1800	3686400	1843200	\N	\N	86400	3600	\N	\N	60	\N
2026-04-12	1	2	1	1	792000000	0	1401	792000	\N	39600	792000	3600	40550400	20275200	\N	\N	172800	39600	\N	\N	120	\N
2026-04-10	1	1	1	2	7200000	0	2301	57600	7200	3600	57600	1800	471859200	1843200	\N	\N	86400	3600	\N	\N	60	\N
2026-04-10	1	1	1	1	115200000	0	1301	57600	7200	3600	57600	1800	471859200	1843200	\N	\N	86400	3600	\N	\N	60	\N
2026-04-01	1	1	1	1	5040000000	0	1501	5040000	\N	50400	5040000	933	51609600	25804800	\N	\N	100800	97200	\N	\N	60	\N
2026-03-31	1	0	1	1	4680000000	0	1501	4680000	\N	46800	4680000	867	47923200	23961600	\N	\N	\N	\N	\N	\N	\N	\N
2026-03-03	1	1	1	1	32400000	0	1301	32400	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2026-03-02	1	1	1	1	25200000	0	1301	25200	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2026-03-01	1	1	1	1	21600000	0	1301	21600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2026-03-01	2	1	2	0	0	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2026-03-01	1	1	2	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2027-01-04	1	1	2	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2025-02-01	1	1	1	1	10800000	5400000	1201	10800	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
2026-03-12	1	1	1	1	1440000000	360000000	1401	1440000	\N	36000	1440000	1800	36864000	18432000	\N	\N	86400	36000	\N	\N	60	\N
2027-01-04	1	2	1	1	7200000	0	1101	7200	\N	7200	\N	\N	\N	\N	\N	\N	172800	7200	\N	\N	120	\N
\.

COPY public.cluster_sizes (cluster, starts, ends, cores, gpus) FROM stdin;
2	-infinity	infinity	64	0
1	2027-01-04 04:34:57+00	infinity	224	6
\.

COPY public.clusters (id, name, slurm_name, source, realm, timezone, until, tariff, resources, policy, has_default_prices, allows_set_default, runs, complete_from, complete_through, last_error, cursor, status, is_configured, stall_seconds, tariff_error, co2_grams_per_kwh, pue, partition_owners, deleted_runs) FROM stdin;
1	rig	rig	slurmdbd	\N	UTC	\N	1	{1,2}	[]	f	f	12	2026-03-12 12:00:00+00	2027-01-04 04:35:11+00	\N	{"from": 1, "gaps": [], "flaws": [], "swept": 1799037302, "through": 1799037311, "slurmdbd": "localhost:21143", "oldest_end": 1773316800, "slow_sweep": {"to": 0, "from": 0}, "swept_deep": 1799037302, "has_read_runs": true}	{"sweep": {"at": "2027-01-04T04:35:09Z", "to": "2027-01-04T04:35:08Z", "from": "2026-12-28T04:35:02Z", "runs": 0, "changed": 0, "missing": 0}, "open_jobs": 1, "tracked_tres": ["gres/gpu", "fs/disk", "billing", "node", "energy", "cpu", "mem", "pages", "vmem", "gres/gpu:h100", "gres/gpu:nvidia_h100_80gb_hbm3_1g.10gb"], "slurm_version": "22.05.8"}	t	900	\N	\N	1	{}	1
2	far	far	push	far	UTC	\N	2	{1}	[]	f	f	3	\N	\N	\N	{"from": 0, "gaps": [], "flaws": [], "swept": 0, "through": 0, "slurmdbd": null, "oldest_end": 0, "slow_sweep": {"to": 0, "from": 0}, "swept_deep": 0, "has_read_runs": false}	{}	t	900	\N	\N	1	{}	0
\.

COPY public.deleted_run_keys (cluster, last_day, hashes) FROM stdin;
1	2025-02-01	{-6986805207907196809,-7145680139534442273}
\.

COPY public.enforced_limits (cluster, is_hook, account_name, user_name, partition, limit_name, account, resource, user_id, stage, state, replaced, tariff, shared_with, set_at, value, previous) FROM stdin;
1	f	spent			GrpJobs	5	1	0	1	2	-1	1	0	2027-01-04 04:35:10.17809+00	0	0
1	f	physics	ada		GrpJobs	3	1	1	1	2	-1	1	0	2027-01-04 04:35:10.522194+00	0	0
\.

COPY public.enforcement (cluster, mode, is_paused, confirmed, is_backfilling, checked_at, pass_ms, last_error, steps_changed_at) FROM stdin;
2	off	f	{}	f	\N	\N	\N	\N
1	on	f	{}	f	2027-01-04 04:35:12.899516+00	2	\N	2027-01-04 04:35:10.833329+00
\.

COPY public.enforcement_steps (cluster, place, account, resource, user_id, account_name, wanted, status, is_hook, slurm_account, partition, limit_name, actual, replaced, cause, reason, note, shares) FROM stdin;
1	1	3	1	1	physics	stopped	in_force	f	physics	\N	GrpJobs	0	\N	member_cap	this member of physics has used 2701.67 cpu, and has a cap of 100	\N	\N
1	2	5	1	\N	spent	stopped	in_force	f	spent	\N	GrpJobs	0	\N	exhausted	spent has used 20 of its 10 cpu (-10 left)	\N	\N
\.

COPY public.entries (id, at, undoes, token_id, user_id, account, resource, kind, reason, detail) FROM stdin;
1	2027-01-04 04:35:02.265625+00	\N	\N	\N	\N	\N	token_created	\N	{"role": "admin", "token": 1}
2	2027-01-04 04:35:07.12007+00	\N	1	\N	4	\N	account	agreed	{"tags": ["faculty"], "title": "Science", "before": {"tags": [], "title": null, "includes_children": false}, "includes_children": true}
3	2027-01-04 04:35:07.170339+00	\N	1	\N	4	1	grant	award	{"grant": 1, "amount": "300000", "starts": "2025-01-01", "account": "science", "revoked": false, "resource": "cpu", "carry_debt": false}
4	2027-01-04 04:35:07.197677+00	\N	1	\N	4	2	grant	award	{"grant": 2, "amount": "500", "starts": "2026-01-01", "account": "science", "revoked": false, "resource": "gpu", "carry_debt": false}
5	2027-01-04 04:35:07.207057+00	\N	1	\N	3	1	grant	award	{"grant": 3, "amount": "150000", "starts": "2025-01-01", "account": "physics", "revoked": false, "resource": "cpu", "carry_debt": false}
6	2027-01-04 04:35:07.217726+00	\N	1	\N	5	1	grant	award	{"grant": 4, "amount": "10", "starts": "2026-01-01", "account": "spent", "revoked": false, "resource": "cpu", "carry_debt": false}
7	2027-01-04 04:35:07.226613+00	\N	1	\N	1	1	grant	award	{"grant": 5, "amount": "100", "starts": "2026-01-01", "account": "acme", "revoked": false, "resource": "cpu", "carry_debt": false}
8	2027-01-04 04:35:07.239983+00	\N	1	\N	6	1	grant	agreed	{"ends": "2026-12-31", "grant": 6, "amount": "4000", "slices": {"carry": 1, "every": "quarter", "borrow": 0}, "starts": "2026-01-01", "account": "chemistry", "revoked": false, "resource": "cpu", "carry_debt": false}
9	2027-01-04 04:35:07.253068+00	\N	1	\N	7	1	grant	award	{"grant": 7, "amount": "900", "starts": "2026-01-01", "account": "arts", "revoked": false, "resource": "cpu", "carry_debt": false}
10	2027-01-04 04:35:07.272709+00	\N	1	\N	6	1	amend	agreed	{"ends": "2026-12-31", "grant": 6, "amount": "8000", "before": {"ends": "2026-12-31", "amount": "4000", "slices": {"carry": 1, "every": "quarter", "borrow": 0}, "starts": "2026-01-01", "account": "chemistry", "revoked": false, "resource": "cpu", "carry_debt": false}, "slices": {"carry": 1, "every": "quarter", "borrow": 0}, "starts": "2026-01-01", "account": "chemistry", "revoked": false, "resource": "cpu", "carry_debt": false}
11	2027-01-04 04:35:07.302575+00	\N	1	\N	7	1	transfer	agreed	{"grant": 7, "amount": "850", "before": {"amount": "900", "starts": "2026-01-01", "account": "arts", "revoked": false, "resource": "cpu", "carry_debt": false}, "starts": "2026-01-01", "account": "arts", "revoked": false, "resource": "cpu", "carry_debt": false}
12	2027-01-04 04:35:07.302575+00	\N	1	\N	6	1	transfer_in	agreed	{"grant": 8, "amount": "50", "starts": "2027-01-04", "account": "chemistry", "part_of": 11, "revoked": false, "resource": "cpu", "carry_debt": false}
13	2027-01-04 04:35:07.328606+00	\N	1	\N	7	1	opening	agreed	{"amount": "40", "through": "2026-01-31"}
14	2027-01-04 04:35:07.353773+00	\N	1	\N	6	1	charge	agreed	{"on": "2026-05-01", "to": "2026-05-31", "amount": "12.5", "reference": "disk-2026-05"}
15	2027-01-04 04:35:07.377637+00	\N	1	\N	4	\N	member	agreed	{"role": "manager", "before": {"role": null}, "user_id": 5}
16	2027-01-04 04:35:07.403614+00	\N	1	\N	\N	\N	email	agreed	{"user_id": 1}
17	2027-01-04 04:35:07.418886+00	\N	1	\N	\N	\N	email	agreed	{"user_id": 5}
18	2027-01-04 04:35:07.43236+00	\N	1	\N	3	\N	cap	agreed	{"cap": "100", "before": {"cap": null}, "user_id": 1, "resource": "cpu"}
19	2027-01-04 04:35:07.456215+00	\N	1	\N	2	\N	cap	agreed	{"cap": "1000", "per": "month", "before": {"cap": null}, "user_id": 0, "resource": "cpu"}
20	2027-01-04 04:35:07.47099+00	\N	1	\N	\N	\N	token_created	\N	{"role": "user", "token": 2}
21	2027-01-04 04:35:07.501479+00	\N	2	5	8	\N	account_created	agreed	{"parent": "science"}
22	2027-01-04 04:35:07.501479+00	\N	2	5	8	\N	member	agreed	{"role": "member", "before": {"role": null}, "user_id": 2}
23	2027-01-04 04:35:07.602475+00	\N	2	5	8	1	grant	agreed	{"grant": 9, "amount": "5000", "starts": "2026-01-01", "account": "science-optics", "revoked": false, "resource": "cpu", "carry_debt": false}
24	2027-01-04 04:35:07.630647+00	\N	1	\N	9	\N	account_created	agreed	{"includes_children": true}
25	2027-01-04 04:35:07.653784+00	\N	1	\N	9	1	grant	award	{"grant": 10, "amount": "7000", "starts": "2026-01-01", "account": "medicine", "revoked": false, "resource": "cpu", "carry_debt": false}
26	2027-01-04 04:35:07.670653+00	\N	1	\N	10	\N	account_created	agreed	{"parent": "science"}
27	2027-01-04 04:35:07.702778+00	\N	1	\N	10	1	grant	agreed	{"ends": "2026-02-28", "grant": 11, "amount": "60", "starts": "2026-01-01", "account": "anatomy", "revoked": false, "resource": "cpu", "carry_debt": false}
28	2027-01-04 04:35:07.716809+00	\N	1	\N	10	\N	account	agreed	{"before": {"parent": "science", "parent_from": null}, "parent": "medicine", "parent_from": "2026-09-01", "earlier_parents": {"top": 4, "from": "-infinity", "former": [], "parent": 4, "source": 0}}
29	2027-01-04 04:35:07.770144+00	\N	1	\N	11	\N	account_created	agreed	{}
30	2027-01-04 04:35:07.815306+00	\N	1	\N	6	\N	merge	agreed	{"runs": 0, "merged": "typo"}
31	2027-01-04 04:35:07.869217+00	\N	1	\N	7	\N	rename	agreed	{"was": "arts", "name": "humanities"}
32	2027-01-04 04:35:07.900727+00	\N	1	\N	\N	1	price	agreed	{"from": "2026-01-01", "list": "industry", "price": "0.025", "currency": "EUR"}
33	2027-01-04 04:35:07.919595+00	\N	1	\N	1	\N	terms	agreed	{"from": "2026-01-01", "price_list": "industry", "billing_code": "PO-4711", "monthly_limit": "5000", "invoice_language": "fr"}
34	2027-01-04 04:35:07.99874+00	\N	1	\N	6	\N	member	agreed	{"role": "member", "before": {"role": null}, "user_id": 1}
35	2027-01-04 04:35:08.063678+00	\N	1	\N	12	\N	member	agreed	{"role": "member", "before": {"role": null}, "user_id": 8}
36	2027-01-04 04:35:08.111191+00	\N	1	\N	3	\N	refund	agreed	{"job": "1", "runs": 1, "share": "0.5", "totals": [{"amount": "1.5", "resource": "cpu"}], "cluster": "rig"}
37	2027-01-04 04:35:08.159087+00	\N	1	\N	7	\N	move	agreed	{"job": "3", "runs": 1, "totals": [{"amount": "7", "resource": "cpu"}], "cluster": "rig"}
38	2027-01-04 04:35:08.219516+00	\N	1	\N	\N	\N	erasure	agreed	{"user_id": 6}
39	2027-01-04 04:35:08.25235+00	\N	1	\N	\N	\N	closing	agreed	{"month": "2026-03", "total": "7.50", "currency": "EUR", "invoices": 1}
40	2027-01-04 04:35:08.285261+00	\N	1	\N	1	\N	refund	agreed	{"job": "9003", "runs": 1, "share": "0.25", "totals": [{"amount": "100", "resource": "cpu"}], "cluster": "rig"}
41	2027-01-04 04:35:08.314145+00	\N	1	\N	\N	\N	closing	agreed	{"month": "2026-04", "total": "2.50", "currency": "EUR", "invoices": 1}
42	2027-01-04 04:35:08.324007+00	\N	1	\N	6	1	charge	r	{"on": "2026-06-01", "amount": "1"}
43	2027-01-04 04:35:08.922565+00	\N	1	\N	13	\N	account_created	agreed	{}
44	2027-01-04 04:35:08.922565+00	\N	1	\N	13	\N	member	agreed	{"role": "member", "before": {"role": null}, "user_id": 1}
45	2027-01-04 04:35:08.947765+00	\N	\N	\N	\N	\N	retention	keep_runs_days: runs that ended before 2025-12-01	{"runs": 1, "horizon": "2025-12-01"}
46	2027-01-04 04:35:10.17809+00	\N	\N	\N	5	1	stop	spent has used 20 of its 10 cpu (-10 left)	{"to": 0, "from": null, "limit": "GrpJobs", "cluster": "rig", "partition": null, "slurm_account": "spent"}
47	2027-01-04 04:35:10.522194+00	\N	\N	\N	3	1	stop	this member of physics has used 2701.5 cpu, and has a cap of 100	{"to": 0, "from": null, "limit": "GrpJobs", "cluster": "rig", "user_id": 1, "partition": null, "slurm_account": "physics"}
\.

COPY public.events (id, uid, at, kind, account, resource, cluster, summary, message, detail, user_id) FROM stdin;
1	e679de61-121f-45a0-874c-cd93004cdeb9	2027-01-04 04:35:08.425604+00	held_runs	\N	\N	2	far has runs that cannot be charged (unknown_key)	Held so far: 1. Why: the table on line 2 of the tariff has no key "new". Add the key, or a "*" entry, to the tariff's table, and reload allotd. `allot held` lists them.	{"hold": "unknown_key", "runs": 1}	\N
2	6af0fe56-4145-485f-b3e6-f8bca2871fb3	2027-01-04 04:35:08.425604+00	changed_runs	\N	\N	1	rig has runs whose records changed after they were charged	Changed so far: 1. They keep their first charge. Compare the two prices with `allot changed`, then use `allot accept` or `allot dismiss`.	{"runs": 1}	\N
3	2070f872-e63c-43e4-9a5e-931b2b4a58b8	2027-01-04 04:35:08.435181+00	non_member	12	\N	\N	stranger@far, who is not a member, has charged a job to lab@far	If stranger@far belongs to lab@far, add the user as a member. If not, an admin can list the jobs with `allot runs`, and move them with `allot move`.	{"user": "stranger@far"}	\N
4	833f59a4-b8e2-4c75-8a19-6ceece1bd794	2027-01-04 04:35:08.453369+00	cap_reached	3	1	\N	a member of physics has reached a cap on cpu	this member of physics has used 2701.5 cpu, and has a cap of 100. A manager of the account can raise the cap.	{"cap": "100", "used": "2701.5"}	1
5	6c76e69f-2437-48a3-8e49-f85a8c2f5c45	2027-01-04 04:35:09.030863+00	monthly_summary	6	\N	\N	Usage of chemistry in 2026-12	Used: 0 cpu (CPU hours).\nLeft on 2027-01-04: 49 of 50.	{"month": "2026-12", "pools": [{"used": "0", "members": [], "expiring": "0", "resource": "cpu", "remaining": "49", "expires_on": null}], "complete": true}	\N
6	146e9286-091a-400c-b8bc-6dd8b1ed82ea	2027-01-04 04:35:09.030863+00	monthly_summary	7	\N	\N	Usage of humanities in 2026-12	Used: 0 cpu (CPU hours).\nLeft on 2027-01-04: 803 of 850.	{"month": "2026-12", "pools": [{"used": "0", "members": [], "expiring": "0", "resource": "cpu", "remaining": "803", "expires_on": null}], "complete": true}	\N
7	0c5c9826-0cbd-44f3-a3b3-c8e9f80a98f7	2027-01-04 04:35:09.030863+00	monthly_summary	8	\N	\N	Usage of science-optics in 2026-12	Used: 0 cpu (CPU hours).\nLeft on 2027-01-04: 5000 of 5000.\nThat is a budget: an account above it may have less left.	{"month": "2026-12", "pools": [{"used": "0", "members": [], "expiring": "0", "resource": "cpu", "remaining": "5000", "expires_on": null}], "complete": true}	\N
8	fa21f919-7017-4bd0-9890-dee2ff300f0c	2027-01-04 04:35:09.030863+00	monthly_summary	9	\N	\N	Usage of medicine in 2026-12	Used: 0 cpu (CPU hours).\nLeft on 2027-01-04: 7000 of 7000.	{"month": "2026-12", "pools": [{"used": "0", "members": [], "expiring": "0", "resource": "cpu", "remaining": "7000", "expires_on": null}], "complete": true}	\N
9	c75f6284-be79-4a48-8169-bd5e5b06f834	2027-01-04 04:35:10.17809+00	stopped	5	1	1	spent is stopped on rig	spent has used 20 of its 10 cpu (-10 left). New jobs wait, and running jobs finish. For more, ask the centre's support	{"cause": "exhausted", "balance": {"used": "20", "granted": "10", "reserved": "0", "remaining": "-10"}}	\N
10	3a1c1f85-41f4-4199-b904-18a48dcdb45e	2027-01-04 04:35:10.522194+00	stopped	3	1	1	a member of physics is stopped on rig	this member of physics has used 2701.5 cpu, and has a cap of 100. New jobs wait, and running jobs finish. For more, ask the centre's support	{"cause": "member_cap", "balance": null}	1
\.

COPY public.expired_entries (entry) FROM stdin;
36
\.

COPY public.former_budgets (grant_id) FROM stdin;
11
\.

COPY public.former_parents (account, parent, starts, ends) FROM stdin;
10	4	-infinity	2026-08-31
\.

COPY public.grant_revisions (id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow, is_revoked, reference, revision, entry, part_of, has_equal_slices) FROM stdin;
1	4	1	1080000000000	2025-01-01	\N	f	\N	0	0	0	f	\N	1	3	\N	f
2	4	2	1800000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	4	\N	f
3	3	1	540000000000	2025-01-01	\N	f	\N	0	0	0	f	\N	1	5	\N	f
4	5	1	36000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	6	\N	f
5	1	1	360000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	7	\N	f
6	6	1	14400000000	2026-01-01	2026-12-31	f	\N	3	1	0	f	\N	1	8	\N	f
7	7	1	3240000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	9	\N	f
6	6	1	28800000000	2026-01-01	2026-12-31	f	\N	3	1	0	f	\N	2	10	\N	f
7	7	1	3060000000	2026-01-01	\N	f	\N	0	0	0	f	\N	2	11	\N	f
8	6	1	180000000	2027-01-04	\N	f	\N	0	0	0	f	\N	1	12	11	f
9	8	1	18000000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	23	\N	f
10	9	1	25200000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	25	\N	f
11	10	1	216000000	2026-01-01	2026-02-28	f	\N	0	0	0	f	\N	1	27	\N	f
\.

COPY public.grants (id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow, is_revoked, reference, revision, has_equal_slices) FROM stdin;
1	4	1	1080000000000	2025-01-01	\N	f	\N	0	0	0	f	\N	1	f
2	4	2	1800000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	f
3	3	1	540000000000	2025-01-01	\N	f	\N	0	0	0	f	\N	1	f
4	5	1	36000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	f
5	1	1	360000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	f
6	6	1	28800000000	2026-01-01	2026-12-31	f	\N	3	1	0	f	\N	2	f
7	7	1	3060000000	2026-01-01	\N	f	\N	0	0	0	f	\N	2	f
8	6	1	180000000	2027-01-04	\N	f	\N	0	0	0	f	\N	1	f
9	8	1	18000000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	f
10	9	1	25200000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	f
11	10	1	216000000	2026-01-01	2026-02-28	f	\N	0	0	0	f	\N	1	f
\.

COPY public.held_runs (cluster, job, key_time, account, hold, reason) FROM stdin;
2	6	1772362740	12	unknown_key	the table on line 2 of the tariff has no key "new"
\.

COPY public.invoice_lines (invoice, place, kind, first_day, last_day, resource, resource_name, unit, used, quantity, price, amount) FROM stdin;
1	1	usage	2026-03-01	2026-03-31	1	cpu	CPU hours	1440000000	1080000000	25000000	750
2	1	usage	2026-04-01	2026-04-30	1	cpu	CPU hours	720000000	720000000	25000000	500
2	2	adjustment	2026-03-01	2026-03-31	1	cpu	CPU hours	\N	-360000000	25000000	-250
\.

COPY public.invoices (number, month, account, account_name, title, billing_code, language, total) FROM stdin;
1	2026-03-01	1	acme	\N	PO-4711	fr	750
2	2026-04-01	1	acme	\N	PO-4711	fr	250
\.

COPY public.job_resources (id, key) FROM stdin;
1	COMPLETEDworkshop1852428800020
2	COMPLETED110010485760
3	COMPLETED1161342177282
4	COMPLETED12010485760
5	COMPLETED14010485760
6	TIMEOUT1810485760
7	COMPLETED1310485760
8	COMPLETED1610485760
9	COMPLETED1710485760
10	COMPLETED1910485760
11	COMPLETED1110485760
12	COMPLETED11010485760
13	COMPLETED1110485760
\.

COPY public.ledger (is_only_row, timezone, identity, names_version, activity_from, runs_from, keep_runs_days, currency, invoice_sender) FROM stdin;
t	UTC	34630ad2-6498-4b3c-8def-5815a4535a97	4	1970-01-01	2025-12-01	399	EUR	Example Computing Centre
\.

COPY public.limit_settings (account, kind, resource, user_id, id, set_by, value) FROM stdin;
4	state	0	0	1	0	{"entry": null, "state": "open"}
4	manager	0	5	2	0	{}
4	budget	1	0	3	0	{"1": {"terms": ["2025-01-01", null, false, 0, 0, 0, false], "amount": 1080000000000, "revision": 1}}
4	budget	2	0	4	0	{"2": {"terms": ["2026-01-01", null, false, 0, 0, 0, false], "amount": 1800000000, "revision": 1}}
8	state	0	0	5	0	{"entry": null, "state": "open"}
8	budget	1	0	6	4	{"9": {"terms": ["2026-01-01", null, false, 0, 0, 0, false], "amount": 18000000000, "revision": 1}}
\.

COPY public.manual_charges (entry, account, user_id, day, resource, amount, last_day, reference, sheet) FROM stdin;
14	6	0	2026-05-01	1	45000000	2026-05-31	disk-2026-05	\N
42	6	0	2026-06-01	1	3600000	2026-06-01	\N	\N
\.

COPY public.member_caps (account, user_id, resource, amount, is_monthly, revision) FROM stdin;
3	1	1	360000000	f	1
2	0	1	3600000000	t	2
\.

COPY public.members (account, user_id, role, cluster) FROM stdin;
3	2	member	1
5	3	member	1
3	1	member	1
2	2	member	1
2	4	member	1
1	3	member	1
2	1	member	1
3	4	member	1
4	5	manager	0
8	2	member	0
6	1	member	0
12	8	member	0
13	1	member	0
\.

COPY public.migrations (version, applied_at, constraints) FROM stdin;
1	2027-01-04 04:35:02.11101+00	{migrations_pkey,ledger_pkey,tariffs_pkey,tariffs_text_excl,clusters_pkey,clusters_name_key,resources_pkey,resources_name_key,accounts_pkey,accounts_name_key,account_names_pkey,users_pkey,users_name_key,classes_pkey,classes_key_excl,owners_pkey,owners_key_excl,shapes_pkey,shapes_key_excl,members_pkey,members_account_fkey,members_user_id_fkey,member_caps_pkey,member_caps_account_fkey,member_caps_user_id_fkey,member_caps_resource_fkey,associations_pkey,associations_user_id_fkey,associations_cluster_fkey,associations_account_fkey,runs_pkey,held_runs_pkey,changed_runs_pkey,run_history_pkey,open_runs_pkey,pools_pkey,pool_days_pkey,usage_days_pkey,pool_months_pkey,cluster_days_pkey,entries_pkey,grants_pkey,grant_revisions_pkey,grant_revisions_entry_key,transfers_pkey,transfers_received_key,transfers_source_fkey,transfers_received_fkey,openings_pkey,manual_charges_pkey,tokens_pkey,tokens_digest_key,tokens_user_id_fkey,tokens_cluster_fkey,replies_pkey,sessions_pkey,sessions_token_id_fkey,sessions_user_id_fkey,uids_pkey,uids_cluster_fkey,used_credentials_pkey,tasks_pkey,tasks_cluster_fkey,tasks_token_id_fkey,tasks_user_id_fkey,enforcement_pkey,enforcement_cluster_fkey,enforced_limits_pkey,enforced_limits_cluster_fkey,enforcement_steps_pkey,enforcement_steps_cluster_fkey,events_pkey,outbox_pkey,outbox_event_fkey,pool_alerts_pkey,cluster_alerts_pkey}
2	2027-01-04 04:35:02.11101+00	{migrations_pkey,ledger_pkey,tariffs_pkey,tariffs_text_excl,clusters_pkey,clusters_name_key,resources_pkey,resources_name_key,accounts_pkey,accounts_name_key,account_names_pkey,users_pkey,users_name_key,members_pkey,members_account_fkey,members_user_id_fkey,member_caps_pkey,member_caps_account_fkey,member_caps_resource_fkey,associations_pkey,associations_user_id_fkey,associations_cluster_fkey,associations_account_fkey,runs_pkey,held_runs_pkey,changed_runs_pkey,run_history_pkey,open_runs_pkey,pools_pkey,pool_days_pkey,pool_months_pkey,entries_pkey,grants_pkey,grant_revisions_pkey,grant_revisions_entry_key,transfers_pkey,transfers_received_key,transfers_source_fkey,transfers_received_fkey,openings_pkey,manual_charges_pkey,tokens_pkey,tokens_digest_key,tokens_user_id_fkey,tokens_cluster_fkey,replies_pkey,partition_qos_key_excl,source_accounts_pkey,sessions_pkey,sessions_token_id_fkey,sessions_user_id_fkey,uids_pkey,uids_cluster_fkey,used_credentials_pkey,tasks_pkey,tasks_cluster_fkey,tasks_token_id_fkey,tasks_user_id_fkey,enforcement_pkey,enforcement_cluster_fkey,enforced_limits_pkey,enforced_limits_cluster_fkey,enforcement_steps_pkey,enforcement_steps_cluster_fkey,events_pkey,outbox_pkey,outbox_event_fkey,pool_alerts_pkey,cluster_alerts_pkey,slurm_facts_pkey,slurm_facts_cluster_fkey,partition_qos_pkey,source_accounts_key_excl,job_resources_pkey,job_resources_key_excl,former_parents_pkey,branch_links_pkey,branch_days_pkey,former_budgets_pkey,step_queue_pkey,steps_queued_pkey,cluster_sizes_pkey,cluster_sizes_cluster_fkey,activity_months_pkey,usage_days_pkey,cluster_days_pkey,pending_indexes_pkey,expired_entries_pkey,cap_alerts_pkey,minute_limits_pkey,minute_limits_cluster_fkey,provisioning_pkey,provisioning_cluster_fkey,provisioned_pkey,provisioned_cluster_fkey,provisioning_steps_pkey,provisioning_steps_cluster_fkey,limit_settings_pkey,reservation_periods_pkey,reservation_periods_cluster_fkey,reservations_pkey,reservations_cluster_fkey,seen_payers_pkey,monthly_mails_pkey,prices_pkey,terms_pkey,closings_pkey,closings_entry_key,invoices_pkey,invoices_account_month_key,invoice_lines_pkey}
\.

COPY public.minute_limits (cluster, slurm_account, set_on, limits) FROM stdin;
1	acme	acme	cpu=90000000
\.

COPY public.monthly_mails (account, month) FROM stdin;
1	2026-12-01
2	2026-12-01
3	2026-12-01
4	2026-12-01
5	2026-12-01
6	2026-12-01
7	2026-12-01
8	2026-12-01
9	2026-12-01
10	2026-12-01
12	2026-12-01
13	2026-12-01
\.

COPY public.open_runs (cluster, job, key_time, digest, account, user_id, partition, start_at, seconds, count, cpus, mem_kib, gpus, resources, amounts, other_job, name, is_pbs, limit_s, hold_reason) FROM stdin;
1	9007	1799036649	2489842504476247130	3	1	shared	1799036709	86400	1	1	1048576	0	{1}	{86400000}	\N	job	f	86400	\N
\.

COPY public.openings (account, resource, through, amount, entry, is_debt) FROM stdin;
7	1	2026-01-31	144000000	13	f
\.

COPY public.outbox (event, address, due_at, attempts, last_error) FROM stdin;
1	admins@example.org	2027-01-04 04:35:15.980627+00	3	Failed to connect to 127.0.0.1 port 1 after 0 ms: Couldn't connect to server
2	admins@example.org	2027-01-04 04:35:15.981339+00	3	Failed to connect to 127.0.0.1 port 1 after 0 ms: Couldn't connect to server
3	admins@example.org	2027-01-04 04:35:15.981939+00	3	Failed to connect to 127.0.0.1 port 1 after 0 ms: Couldn't connect to server
4	ada@example.org	2027-01-04 04:35:15.982465+00	3	Failed to connect to 127.0.0.1 port 1 after 0 ms: Couldn't connect to server
10	ada@example.org	2027-01-04 04:35:13.984695+00	2	Failed to connect to 127.0.0.1 port 1 after 0 ms: Couldn't connect to server
\.

COPY public.partition_qos (id, key) FROM stdin;
1	sharednormal
2	newnormal
\.

COPY public.pending_indexes (step, name, definition) FROM stdin;
\.

COPY public.pool_alerts (account, resource, threshold, whole, period_ends, forecast_granted, expires_on) FROM stdin;
3	1	0	540000000000	\N	0	\N
5	1	100	36000000	\N	0	\N
1	1	100	360000000	\N	0	\N
7	1	0	3060000000	\N	0	\N
6	1	0	180000000	\N	0	\N
4	1	0	1080000000000	\N	0	\N
4	2	0	1800000000	\N	0	\N
9	1	0	25200000000	\N	0	\N
8	1	0	18000000000	\N	0	\N
\.

COPY public.pool_days (account, day, runs, resource, charged, refunded) FROM stdin;
3	2026-05-05	1	1	180000000	0
1	2026-04-12	1	1	720000000	0
3	2026-03-31	0	1	4680000000	0
5	2026-04-12	1	1	72000000	0
2	2026-04-10	1	1	115200000	0
3	2026-05-02	1	1	28800000	0
2	2026-04-10	1	2	7200000	0
3	2026-04-01	1	1	5040000000	0
6	2026-05-18	0	1	1451613	0
6	2026-05-02	0	1	1451613	0
6	2026-05-19	0	1	1451613	0
6	2026-05-11	0	1	1451612	0
6	2026-05-12	0	1	1451613	0
6	2026-05-04	0	1	1451613	0
6	2026-05-25	0	1	1451613	0
6	2026-05-06	0	1	1451613	0
6	2026-05-05	0	1	1451613	0
6	2026-05-30	0	1	1451613	0
6	2026-05-13	0	1	1451613	0
6	2026-05-31	0	1	1451613	0
6	2026-05-17	0	1	1451613	0
6	2026-05-23	0	1	1451613	0
6	2026-05-08	0	1	1451613	0
6	2026-05-28	0	1	1451613	0
6	2026-05-16	0	1	1451613	0
6	2026-05-03	0	1	1451613	0
6	2026-05-09	0	1	1451613	0
6	2026-05-14	0	1	1451613	0
6	2026-05-10	0	1	1451613	0
6	2026-05-27	0	1	1451613	0
6	2026-05-24	0	1	1451613	0
6	2026-05-29	0	1	1451613	0
6	2026-05-01	0	1	1451612	0
6	2026-05-20	0	1	1451613	0
6	2026-05-07	0	1	1451613	0
6	2026-05-26	0	1	1451613	0
6	2026-05-15	0	1	1451613	0
6	2026-05-22	0	1	1451613	0
6	2026-05-21	0	1	1451612	0
6	2026-03-01	1	1	21600000	0
6	2026-03-03	1	1	32400000	0
6	2027-01-04	1	1	3600000	0
12	2026-03-01	1	1	3600000	0
12	2027-01-04	1	1	3600000	0
3	2025-02-01	1	1	10800000	5400000
7	2026-03-02	1	1	25200000	0
1	2026-03-12	1	1	1440000000	360000000
6	2026-06-01	0	1	3600000	0
3	2027-01-04	1	1	3600000	0
\.

COPY public.pool_months (account, day, runs, resource, charged, refunded) FROM stdin;
3	2026-05-01	2	1	208800000	0
5	2026-04-01	1	1	72000000	0
3	2026-03-01	0	1	4680000000	0
2	2026-04-01	1	1	115200000	0
3	2026-04-01	1	1	5040000000	0
1	2026-04-01	1	1	720000000	0
2	2026-04-01	1	2	7200000	0
6	2026-05-01	0	1	45000000	0
6	2027-01-01	1	1	3600000	0
12	2026-03-01	1	1	3600000	0
12	2027-01-01	1	1	3600000	0
3	2025-02-01	1	1	10800000	5400000
6	2026-03-01	2	1	54000000	0
7	2026-03-01	1	1	25200000	0
1	2026-03-01	1	1	1440000000	360000000
6	2026-06-01	0	1	3600000	0
3	2027-01-01	1	1	3600000	0
\.

COPY public.pools (account, resource) FROM stdin;
3	1
1	1
5	1
2	1
2	2
4	2
4	1
3	2
6	1
7	1
8	2
8	1
9	1
10	1
10	2
9	2
12	1
\.

COPY public.prices (entry, list, resource, starts, price) FROM stdin;
32	industry	1	2026-01-01	25000000
\.

COPY public.provisioned (cluster, slurm_account, user_name, user_id, account, stage, begun_at, parent, slurm_id, transaction, max_submit) FROM stdin;
1	medicine		0	9	0	2027-01-04 04:35:08+00	root	0	0	-1
\.

COPY public.provisioning (cluster, mode, checked_at, digest, last_error) FROM stdin;
2	off	\N	\N	\N
1	dry-run	2027-01-04 04:35:10.388767+00	1 11 899469002149038540 -8229500187841078140	\N
\.

COPY public.provisioning_steps (cluster, place, account, user_id, slurm_account, parent, status, note) FROM stdin;
1	1	13	0	acoustics	root	to_add	\N
1	2	13	1	acoustics	\N	to_add	\N
1	3	9	0	medicine	root	to_add	\N
1	4	10	0	anatomy	medicine	to_add	\N
1	5	4	5	science	\N	to_add	\N
1	6	8	0	science-optics	science	to_add	\N
1	7	8	2	science-optics	\N	to_add	\N
1	8	6	0	\N	\N	blocked	the account came from a cluster's jobs, and this cluster has none of its name. If its members should run here, add the account with sacctmgr
\.

COPY public.replies (key, fingerprint, at, status, etag, body) FROM stdin;
7dbc2148afdbb892184cc1d727fe3e7bfed93ac90b1a3a17c2d393db028924ab	c54398e67411a1363b90af990de8f5f4b584ba814150270a48c59b8524459e7e	2027-01-04 04:35:07.239983+00	201	"1"	{"id":6,"account":"chemistry","resource":"cpu","amount":"4000","rate":null,"starts":"2026-01-01","ends":"2026-12-31","carry_debt":false,"slices":{"every":"quarter","carry":1,"borrow":0},"reference":null,"revoked":false,"transferred":"0","source":null,"revision":1,"entry":8,"notices":[{"code":"new_account","detail":"\\"chemistry\\" is a new account"},{"code":"already_ended","detail":"the grant's last day was 2026-12-31"}],"dry_run":false,"effects":[{"account":"chemistry","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"}}]}\n
e4730f12989c739656bd51362d26eb684139aea5230388094768effc1d4ca7d7	3921025efbe9fd1091f32ab22f5d124f0ae3c8ec892f6108d47f3cccec9be02e	2027-01-04 04:35:07.302575+00	201	\N	{"entry":11,"amount":"50","source":{"id":7,"account":"arts","resource":"cpu","amount":"850","rate":null,"starts":"2026-01-01","ends":null,"carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"50","source":null,"revision":2},"received":{"id":8,"account":"chemistry","resource":"cpu","amount":"50","rate":null,"starts":"2027-01-04","ends":null,"carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"0","source":7,"revision":1},"notices":[],"dry_run":false,"effects":[{"account":"arts","resource":"cpu","before":{"granted":"900","used":"0","remaining":"900","available":"900","state":"active"},"after":{"granted":"850","used":"0","remaining":"850","available":"850","state":"active"}},{"account":"chemistry","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"50","used":"0","remaining":"50","available":"50","state":"active"}}]}\n
f4f695c128d06d40fd21cbcaf4acaf369a591de5a5ca2f3947cbbf4f5a588595	36021b7fc0cf8b7d3de7032ec85bc5d3bb2ced98426cd224c8f46af6aee4e25b	2027-01-04 04:35:07.328606+00	201	\N	{"entry":13,"account":"arts","resource":"cpu","amount":"40","through":"2026-01-31","notices":[],"dry_run":false,"effects":[{"account":"arts","resource":"cpu","before":{"granted":"850","used":"0","remaining":"850","available":"850","state":"active"},"after":{"granted":"850","used":"40","remaining":"810","available":"810","state":"active"}}]}\n
e37a6ab7ef101ced0e7993966eb8b605e1c46d0506a0f0124a8ea8378adf6d4b	4e237893944e1b0e7aecdbcc5eeb30594806f1683d40da2e39fddedda068848e	2027-01-04 04:35:07.353773+00	201	\N	{"entry":14,"account":"chemistry","resource":"cpu","amount":"12.5","on":"2026-05-01","to":"2026-05-31","reference":"disk-2026-05","repeated":false,"notices":[],"dry_run":false,"effects":[{"account":"chemistry","resource":"cpu","before":{"granted":"50","used":"0","remaining":"50","available":"50","state":"active"},"after":{"granted":"50","used":"0","remaining":"50","available":"50","state":"active"}}]}\n
bacb9fee68b214aec3ed907ac1ecc86edaaea291d4c32ec74514a422819e2eb9	59209d5b6f7387dad5486928c03988bf838132a4f9463b4fde8c12d6fcfd741b	2027-01-04 04:35:07.501479+00	201	"2"	{"account":"science-optics","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":"science","parent_from":null,"includes_children":false,"in_branch":true,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":21,"notices":[],"members":["bo"],"dry_run":false,"effects":[]}\n
9d1b9f936e1c3bd631563da99aa4fb28139c3f498aba9d4a12986c5196232cb9	ad561f92b3212163d62fead887fbe8c834eaacbd23e5b9f113747874ca5743a8	2027-01-04 04:35:07.602475+00	201	"1"	{"id":9,"account":"science-optics","resource":"cpu","amount":"5000","rate":null,"starts":"2026-01-01","ends":null,"carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"0","source":null,"revision":1,"entry":23,"notices":[],"dry_run":false,"effects":[{"account":"science-optics","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"active"},"after":{"granted":"5000","used":"0","remaining":"5000","available":"5000","state":"active"}}]}\n
7a307c33727ed386e3cc899dc88f7ff3dbe049a13e9fe23d702825773680452c	cb7f8e4bcc5e0856b4f8b9b2ad1a0d5cb7cd4663d32d23fc5518a8b6bad4d7f1	2027-01-04 04:35:07.630647+00	201	"2"	{"account":"medicine","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"parent_from":null,"includes_children":true,"in_branch":true,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":24,"notices":[],"dry_run":false,"effects":[]}\n
4a327bb21b118ff0a395779d30dab776329644941a139586e503f77cbca3775f	16a002ce1bf42386938620a00c5661d91b8bc61460555864c50b1bc311c9bae3	2027-01-04 04:35:07.670653+00	201	"2"	{"account":"anatomy","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":"science","parent_from":null,"includes_children":false,"in_branch":true,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":26,"notices":[],"dry_run":false,"effects":[{"account":"anatomy","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"active"}},{"account":"anatomy","resource":"gpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"active"}}]}\n
18113aa1bfc67deb5bc4acd717bced289720b273c31a1b2e01f7cda744593967	9bf6831a2d64d58465be75373172c77186473b36ccc12529e2e5c5b8bc1bf36c	2027-01-04 04:35:07.702778+00	201	"1"	{"id":11,"account":"anatomy","resource":"cpu","amount":"60","rate":null,"starts":"2026-01-01","ends":"2026-02-28","carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"0","source":null,"revision":1,"entry":27,"notices":[{"code":"already_ended","detail":"the grant's last day was 2026-02-28"}],"dry_run":false,"effects":[{"account":"anatomy","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"active"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"}}]}\n
c757c206208fac57705b0863ced158cfb76882e6ba2746cbf0a0d1544b260411	4bd9afa9d9e8fe90fc26a92fde0b0c9477f47874dd783ebb160a44c7512e632b	2027-01-04 04:35:07.770144+00	201	"2"	{"account":"typo","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"parent_from":null,"includes_children":false,"in_branch":false,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":29,"notices":[],"dry_run":false,"effects":[]}\n
7734973858cba273c6eb97bce5fe536a66a06abd6d2c8a4b818e7c850ce1e991	233cd490c065e3b293d4d86f6b4b612ac2a1ec22d5ec139fb97b1b8b93b7515b	2027-01-04 04:35:07.815306+00	200	"2"	{"account":"chemistry","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"parent_from":null,"includes_children":false,"in_branch":false,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":30,"merged":"typo","runs":0,"notices":[],"dry_run":false,"effects":[]}\n
f60fde7be4271ba996e808c892074450e28e303e59510c18dc3913e4039da317	e27f8ddde7c14623debbd30c8339bc351c6bdb03485329803827afb45067bd9d	2027-01-04 04:35:07.869217+00	200	"2"	{"account":"humanities","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"parent_from":null,"includes_children":false,"in_branch":false,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":31,"dry_run":false,"effects":[]}\n
d04c467cbc8ba72b89b523c5ff23c820444b7ae0516981db76945ab5bb32e438	15a2c467b4bc15787369d09f0493b8f3253d1e70910beb617fe293bba1ba8749	2027-01-04 04:35:07.900727+00	201	\N	{"entry":32,"list":"industry","resource":"cpu","price":"0.025","currency":"EUR","from":"2026-01-01","notices":[],"dry_run":false,"effects":[]}\n
932ecbfc81173c3df01c8a6928c4abfa8bd297c7cdb8b490e305899405de7825	420bcaf34c0b33d8ebb2ca44c3a09a05030dbd3ecb955b9f94147a328d2971ce	2027-01-04 04:35:08.324007+00	201	\N	{"entry":42,"account":"chemistry","resource":"cpu","amount":"1","on":"2026-06-01","to":"2026-06-01","reference":null,"repeated":false,"notices":[],"dry_run":false,"effects":[{"account":"chemistry","resource":"cpu","before":{"granted":"50","used":"1","remaining":"49","available":"49","state":"active"},"after":{"granted":"50","used":"1","remaining":"49","available":"49","state":"active"}}]}\n
bb66ec54f13faa547146ac97f5e27ea04e61f598df5025063d71e6eb4075f332	a3937c2254b7ccbc3b41a72f091d24df881cad2b33d232e55903c6a0badd8ce2	2027-01-04 04:35:08.497229+00	201	\N	{"code":null,"user":"root","expires_at":"2027-01-04T04:45:08Z","dry_run":false,"effects":[]}\n
ba6ba96b3d61c437587272fd72d39b7f3274aa4ac50583c7609f4816d4e1db30	3a8d7d4c97ca71a4a17e37d4a9432b2dbcb8e39bae9b31c402ce56f5bc97a414	2027-01-04 04:35:08.111191+00	201	\N	{"runs":1,"totals":[{"resource":"cpu","amount":"1.5"}],"share":"0.5","entry":36,"still_running":0,"jobs":[{"id":"1.1.1738407540","cluster":"rig","name":"job","account":"physics","user":"ada","end":"2025-02-01T12:00:00Z","held":false,"job":"1"}],"notices":[],"held":0,"dry_run":false,"effects":[{"account":"physics","resource":"cpu","before":{"granted":"150000","used":"2761","remaining":"147239","available":"147239","state":"active"},"after":{"granted":"150000","used":"2759.5","remaining":"147240.5","available":"147240.5","state":"active"}}]}\n
aa80854c32916769b8b8b6ce96e06e545d4a65dd7ad4f9799a6899cd73620eca	4179f4a42d706d20b8b90f8a21c9254a7a65b832b799ba7b5be6496aea58edbe	2027-01-04 04:35:08.159087+00	201	\N	{"runs":1,"totals":[{"resource":"cpu","amount":"7"}],"entry":37,"still_running":0,"jobs":[{"id":"1.3.1772449140","cluster":"rig","name":"job","account":"chemistry","user":"ada","end":"2026-03-02T12:00:00Z","held":false,"job":"3"}],"notices":[],"dry_run":false,"effects":[{"account":"humanities","resource":"cpu","before":{"granted":"850","used":"40","remaining":"810","available":"810","state":"active"},"after":{"granted":"850","used":"47","remaining":"803","available":"803","state":"active"}}]}\n
9c28d2b6e2a179b8c3530bb61818bac3e5bc3a34cc8e7c567436ceab0de02fc6	b6fc38f1ad40053801814f5d795b1cbe0136c63b3a415d912ff0bf553a466cc4	2027-01-04 04:35:08.219516+00	200	\N	{"entry":38,"user":"(erased 6)","runs":1,"notices":[],"dry_run":false,"effects":[]}\n
0fe4edcae7705e8c70cee5740f115d85b7eebffe8140b961ba666188055dcb2a	ba5d0b487e817bbe630ea270521bb4d1ff8f2608f7b86a33aa104e26c34c10c9	2027-01-04 04:35:08.25235+00	201	\N	{"month":"2026-03","closed":true,"issued_on":"2027-01-04","entry":39,"currency":"EUR","invoice_count":1,"total":"7.50","obstacles":[],"invoices":[{"number":1,"kind":"invoice","account":"acme","title":null,"billing_code":"PO-4711","month":"2026-03","issued_on":"2027-01-04","sender":"Example Computing Centre","language":"fr","currency":"EUR","total":"7.50","lines":[{"kind":"usage","month":"2026-03","from":"2026-03-01","to":"2026-03-31","resource":"cpu","unit":"CPU hours","used":"400","quantity":"300","price":"0.025","amount":"7.50"}]}],"unsettled":{"held_runs":0,"open_runs":0,"unread_clusters":[]},"already_closed":false,"dry_run":false,"effects":[]}\n
663dcd79aa18987789b5bfbe92af528566a9006fd9a2670b97efbf9569adc5ff	cb26e42d20bac455542fb183e0b946610596550ae08f8f9e498ddb66d5d4b5ad	2027-01-04 04:35:08.285261+00	201	\N	{"runs":1,"totals":[{"resource":"cpu","amount":"100"}],"share":"0.25","entry":40,"still_running":0,"jobs":[{"id":"1.9003.1773280740","cluster":"rig","name":"job","account":"acme","user":"cy","end":"2026-03-12T12:00:00Z","held":false,"job":"9003"}],"notices":[],"held":0,"dry_run":false,"effects":[]}\n
c542b9b9bf025ccbdd4796b8402391ed1d66b712afb0fdf4bfdda0e41190409f	15efd37c637f9ecbaaeed291e62fd8a46347824dd8b37ea067dea439619b7757	2027-01-04 04:35:08.314145+00	201	\N	{"month":"2026-04","closed":true,"issued_on":"2027-01-04","entry":41,"currency":"EUR","invoice_count":1,"total":"2.50","obstacles":[],"invoices":[{"number":2,"kind":"invoice","account":"acme","title":null,"billing_code":"PO-4711","month":"2026-04","issued_on":"2027-01-04","sender":"Example Computing Centre","language":"fr","currency":"EUR","total":"2.50","lines":[{"kind":"usage","month":"2026-04","from":"2026-04-01","to":"2026-04-30","resource":"cpu","unit":"CPU hours","used":"200","quantity":"200","price":"0.025","amount":"5.00"},{"kind":"adjustment","month":"2026-03","from":"2026-03-01","to":"2026-03-31","resource":"cpu","unit":"CPU hours","used":null,"quantity":"-100","price":"0.025","amount":"-2.50"}]}],"unsettled":{"held_runs":0,"open_runs":0,"unread_clusters":[]},"already_closed":false,"dry_run":false,"effects":[]}\n
fb43ca65d9723495da27fafd0ccb78688547b7ea457243eff3638c812177323e	120562db58d4d23edfcc7ea3fff3d77ba9561ab8b5449eac3905fae6d7d5cfb4	2027-01-04 04:35:08.922565+00	201	"2"	{"account":"acoustics","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"parent_from":null,"includes_children":false,"in_branch":false,"price_list":null,"billed_from":null,"billing_code":null,"monthly_limit":null,"invoice_language":null,"entry":43,"notices":[{"code":"no_association","detail":"Slurm has no association for ada in acoustics, so sbatch will refuse the jobs: add it with sacctmgr"}],"members":["ada"],"dry_run":false,"effects":[]}\n
944fda435733e795eb8b8dbee6685a0e400037c1d817d4ca2ea73dd758917175	a3937c2254b7ccbc3b41a72f091d24df881cad2b33d232e55903c6a0badd8ce2	2027-01-04 04:35:11.55073+00	201	\N	{"code":null,"user":"root","expires_at":"2027-01-04T04:45:11Z","dry_run":false,"effects":[]}\n
\.

COPY public.reservation_periods (cluster, start_at, end_at, read_at) FROM stdin;
1	0	\N	1799037312
\.

COPY public.reservations (cluster, id, start_at, end_at, name, digest, is_paid, slurm_account, partition, qos, tres, charged_through) FROM stdin;
1	7	1777968000	1777982400	workshop	e31d4495006e1a838226757b01581081fca59d00ee5b96546fba89920f2b08f0	t	physics	shared	normal	cpu=8,node=1,mem=51200,billing=20	1777982400
\.

COPY public.resources (id, name, unit) FROM stdin;
1	cpu	CPU hours
2	gpu	GPU hours
\.

COPY public.run_history (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, partition_qos, source_account, job_resources, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges, entry, step, gpu_used_s, deferred_s) FROM stdin;
3	\N	1772449140	\N	1772449200	1772452800	\N	\N	\N	25200000	\N	3600	86400	2026-03-02	6	1	1	6	9	1	\N	\N	1	0	64	1	\N	job	\N	37	2	\N	\N
9003	\N	1773280740	\N	1773280800	1773316800	\N	1800	524288	1440000000	\N	36000	86400	2026-03-12	1	3	1	2	5	1	\N	\N	1	0	64	1	\N	job	\N	40	3	\N	\N
\.

COPY public.runs (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, partition_qos, source_account, job_resources, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges, gpu_used_s, deferred_s) FROM stdin;
1090921693191	\N	1777968000	\N	1777968000	1777982400	\N	\N	\N	180000000	\N	14400	14400	2026-05-05	3	0	1	1	1	1	\N	\N	1	4096	64	1	\N	workshop	\N	\N	\N
9006	-75547803650	1777719540	\N	1777719600	1777723200	\N	1800	524288	28800000	\N	3600	86400	2026-05-02	3	2	1	4	6	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
9004	\N	1775959140	\N	1775959200	1775995200	\N	1800	524288	720000000	\N	36000	86400	2026-04-12	1	3	1	2	4	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
9005	\N	1775991540	\N	1775991600	1775995200	\N	1800	524288	72000000	\N	3600	86400	2026-04-12	5	3	1	5	4	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
9002	\N	1775818740	\N	1775818800	1775822400	\N	1800	524288	115200000	7200000	3600	86400	2026-04-10	2	2	1	3	3	1	\N	\N	1	0	64	1	2	zoë's "fit"	\N	\N	\N
9001	\N	1774954740	\N	1774954800	1775052000	\N	1800	524288	9720000000	\N	97200	100800	2026-04-01	3	1	1	4	2	1	\N	\N	1	0	64	1	\N	long	\N	\N	\N
4	\N	1772535540	\N	1772535600	1772539200	\N	\N	\N	32400000	\N	3600	86400	2026-03-03	6	1	1	6	10	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
8	\N	1799033588	\N	1799033648	1799037248	\N	\N	\N	3600000	\N	3600	86400	2027-01-04	6	7	1	6	11	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
5	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	3600000	\N	3600	86400	2026-03-01	12	8	1	8	11	2	\N	\N	2	0	64	1	\N	job	\N	\N	\N
6	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	\N	\N	3600	86400	2026-03-01	12	8	2	8	11	2	\N	\N	2	0	65	\N	\N	job	\N	\N	\N
7	\N	1799033588	\N	1799033648	1799037248	\N	\N	\N	3600000	\N	3600	86400	2027-01-04	12	9	1	8	11	2	\N	\N	2	0	64	1	\N	job	\N	\N	\N
3	\N	1772449140	\N	1772449200	1772452800	\N	\N	\N	25200000	\N	3600	86400	2026-03-02	7	1	1	6	9	1	\N	\N	1	0	66	1	\N	job	\N	\N	\N
2	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	21600000	\N	3600	86400	2026-03-01	6	6	1	6	8	1	\N	\N	1	0	64	1	\N	\N	\N	\N	\N
9003	\N	1773280740	\N	1773280800	1773316800	\N	1800	524288	1440000000	\N	36000	86400	2026-03-12	1	3	1	2	5	1	900000	\N	1	0	64	1	\N	job	\N	\N	\N
9008	\N	1799033649	\N	1799033709	1799037309	\N	\N	\N	3600000	\N	3600	86400	2027-01-04	3	2	1	4	13	1	\N	\N	1	0	64	1	\N	job	\N	\N	\N
\.

COPY public.seen_payers (account, user_id) FROM stdin;
12	9
\.

COPY public.sessions (digest, is_open, token_id, user_id, expires_at, uid, uid_clusters) FROM stdin;
d51ad70d3ac95522ddc87c25b602605e1966b3653d93c86351767d42258839ee	f	\N	4	2027-01-04 04:45:08.497229+00	0	\N
6a93cfae71870649ed5251ad64e4bb85948e2d7e805bebd0d3d0b3500e3f31ae	f	\N	4	2027-01-04 04:45:11.55073+00	0	\N
\.

COPY public.slurm_facts (cluster, facts, read_at, changed_at, error) FROM stdin;
1	{"qos": ["normal"], "tres": ["cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages", "gres/gpu", "gres/gpu:h100", "gres/gpu:nvidia_h100_80gb_hbm3_1g.10gb"], "access": [{"TRES": "cpu=160,mem=1000G,node=2,billing=410", "AllowQos": "ALL", "AllowAccounts": "ALL", "PartitionName": "shared", "TRESBillingWeights": "CPU=1,Mem=0.25G"}, {"TRES": "cpu=160,mem=1000G,node=2,billing=160", "AllowQos": "ALL", "AllowAccounts": "ALL", "PartitionName": "small"}, {"TRES": "cpu=64,mem=510000M,node=1,billing=160,gres/gpu=6,gres/gpu:h100=4,gres/gpu:nvidia_h100_80gb_hbm3_1g.10gb=2", "AllowQos": "ALL", "AllowAccounts": "ALL", "PartitionName": "gpu", "TRESBillingWeights": "CPU=1,GRES/gpu=16"}], "overtime_s": {"": 0}, "partitions": [{"name": "shared", "gives": 1, "groups": [{"cpus": 80, "gres": "", "count": 2, "names": "cpu1,cpu2,", "weight": 1, "mem_kib": 524288000, "sockets": 80, "features": "(null)", "threads_per_core": 1}], "is_default": true, "priority_flags": "", "billing_weights": "CPU=1,Mem=0.25G", "default_memory.kib": 1048576, "default_memory.per": 1}, {"name": "small", "gives": 3, "groups": [{"cpus": 80, "gres": "", "count": 2, "names": "cpu1,cpu2,", "weight": 1, "mem_kib": 524288000, "sockets": 80, "features": "(null)", "threads_per_core": 1}], "priority_flags": "", "default_memory.kib": 1048576, "default_memory.per": 1}, {"name": "gpu", "gives": 1, "groups": [{"cpus": 64, "gpus": 6, "gres": "gres/gpu:h100=4,gres/gpu:nvidia_h100_80gb_hbm3_1g.10gb=2", "count": 1, "names": "gpu1,", "weight": 1, "mem_kib": 522240000, "sockets": 64, "features": "(null)", "threads_per_core": 1}], "priority_flags": "", "billing_weights": "CPU=1,GRES/gpu=16", "default_memory.kib": 1048576, "default_memory.per": 1}], "enforces_qos": true, "enforces_associations": true}	2027-01-04 04:35:10.061978+00	2027-01-04 04:35:03.281988+00	\N
\.

COPY public.source_accounts (id, key) FROM stdin;
1	rigphysics
2	rigacmenogroup
3	rigbiologynogroup
4	rigphysicsnogroup
5	rigspentnogroup
6	rigchemistry
7	rigphysics
8	farlab
\.

COPY public.step_queue (id, cluster, first_end, last_end, runs, repeat_at) FROM stdin;
1	1	1777982400	1777982400	1	2027-01-04 04:38:00+00
11	1	1799037248	1799037248	1	2027-01-04 04:38:00+00
8	1	1772539200	1772539200	1	2027-01-04 04:38:00+00
7	1	1772452800	1772452800	1	2027-01-04 04:38:00+00
10	1	1772366400	1772366400	1	2027-01-04 04:38:00+00
9	1	1738411200	1738411200	1	2027-01-04 04:38:00+00
12	1	1799037309	1799037309	1	2027-01-04 04:38:00+00
\.

COPY public.steps_queued (cluster, since) FROM stdin;
1	1712637302
\.

COPY public.tariffs (id, text, created_at) FROM stdin;
1	resource cpu "CPU hours"\nresource gpu "GPU hours"\nfree when state == "NODE_FAIL"\ncharge cpu = max(cpus, mem_gib / 4) * hours\ncharge gpu = gpus * hours\nrefuse "at most 7 days" when limit_hours > 168\n	2027-01-04 04:35:02.259523+00
2	resource cpu "CPU hours"\ncharge cpu = cpus * hours * {"shared": 1}[partition]\n	2027-01-04 04:35:02.264139+00
\.

COPY public.tasks (id, cluster, kind, parameters, token_id, user_id, state, is_cancel_asked, done, total, checkpoint, result, error, created_at, finished_at) FROM stdin;
1	1	look_up_uids	{}	\N	\N	done	f	0	\N	\N	{}	\N	2027-01-04 04:35:08.347956+00	2027-01-04 04:35:08.480724+00
\.

COPY public.terms (entry, account, starts, is_dated, changes) FROM stdin;
33	1	2026-01-01	t	{"price_list": "industry", "billing_code": "PO-4711", "monthly_limit": "5000", "invoice_language": "fr"}
\.

COPY public.tokens (id, digest, name, role, user_id, cluster, accounts, patterns, created_at, expires_at, revoked_at, last_used_at) FROM stdin;
1	5b2e8a36551cfccc411cb74a5b778282f60e5784308bb42beac4c3a9a47c6e7a	admin	admin	\N	\N	\N	\N	2027-01-04 04:35:02.265625+00	\N	\N	2027-01-04 04:35:02.336465+00
2	d9c2525529829d39efea9495d79b3505ea095965e4bee7b619baae564e4a8ce2	dean	user	5	\N	\N	\N	2027-01-04 04:35:07.47099+00	\N	\N	2027-01-04 04:35:07.498068+00
\.

COPY public.transfers (entry, source, received, day, amount) FROM stdin;
11	7	8	2027-01-04	180000000
\.

COPY public.uids (cluster, uid, name, looked_up_at, asked_at, used_at, groups) FROM stdin;
1	0	root	2027-01-04 04:35:09.511136+00	2027-01-04 04:35:08.346884+00	2027-01-04 04:35:08.346884+00	\N
\.

COPY public.usage_days (account, day, user_id, partition_qos, runs, cluster, resource, charged, refunded, kind, core_s, gpu_s, node_s, cpu_given_s, cpu_used_s, mem_given_mib_s, mem_used_mib_s, gpu_given_s, gpu_used_s, time_given_s, time_used_s, doubtful_core_s, energy_j, wait_s, runs_without_wait) FROM stdin;
3	2026-05-05	0	1	1	1	1	180000000	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	2026-05-02	2	1	1	1	1	28800000	0	1304	28800	\N	3600	28800	1800	3686400	1843200	\N	\N	86400	3600	\N	\N	60	\N
1	2026-04-12	3	1	1	1	1	720000000	0	1401	720000	\N	36000	720000	1800	36864000	18432000	\N	\N	86400	36000	\N	\N	60	\N
5	2026-04-12	3	1	1	1	1	72000000	0	1401	72000	\N	3600	72000	1800	3686400	1843200	\N	\N	86400	3600	\N	\N	60	\N
2	2026-04-10	2	1	1	1	1	115200000	0	1301	57600	7200	3600	57600	1800	471859200	1843200	\N	\N	86400	3600	\N	\N	60	\N
2	2026-04-10	2	1	1	1	2	7200000	0	2301	57600	7200	3600	57600	1800	471859200	1843200	\N	\N	86400	3600	\N	\N	60	\N
3	2026-03-31	1	1	0	1	1	4680000000	0	1501	4680000	\N	46800	4680000	867	47923200	23961600	\N	\N	\N	\N	\N	\N	\N	\N
3	2026-04-01	1	1	1	1	1	5040000000	0	1501	5040000	\N	50400	5040000	933	51609600	25804800	\N	\N	100800	97200	\N	\N	60	\N
6	2026-05-01	0	0	0	0	1	1451612	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-02	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-03	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-04	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-05	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-06	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-07	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-08	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-09	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-10	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-11	0	0	0	0	1	1451612	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-12	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-13	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-14	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-15	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-16	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-17	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-18	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-19	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-20	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-21	0	0	0	0	1	1451612	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-22	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-23	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-24	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-25	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-26	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-27	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-28	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-29	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-30	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-05-31	0	0	0	0	1	1451613	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	2026-03-01	6	1	1	1	1	21600000	0	1301	21600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
6	2026-03-03	1	1	1	1	1	32400000	0	1301	32400	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
6	2027-01-04	7	1	1	1	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
12	2026-03-01	8	2	1	2	0	0	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
12	2026-03-01	8	1	1	2	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
12	2027-01-04	9	1	1	2	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
3	2025-02-01	1	1	1	1	1	10800000	5400000	1201	10800	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
7	2026-03-02	1	1	1	1	1	25200000	0	1301	25200	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
1	2026-03-12	3	1	1	1	1	1440000000	360000000	1401	1440000	\N	36000	1440000	1800	36864000	18432000	\N	\N	86400	36000	\N	\N	60	\N
6	2026-06-01	0	0	0	0	1	3600000	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	2027-01-04	2	1	1	1	1	3600000	0	1101	3600	\N	3600	\N	\N	\N	\N	\N	\N	86400	3600	\N	\N	60	\N
\.

COPY public.used_credentials (digest, at) FROM stdin;
8f38cf8d1b63f48ca9120c54bc3868f4db7721881af423a32ee9890fd32bb817	2027-01-04 04:35:08.344734+00
ecf37ce39adf3f89d1ca947e48a1b4e3390510f9112b1bd2397ef217052690d5	2027-01-04 04:35:11.547842+00
\.

COPY public.users (id, name, email, erased_digest, erased_at) FROM stdin;
2	bo	\N	\N	\N
3	cy	\N	\N	\N
4	root	\N	\N	\N
1	ada	ada@example.org	\N	\N
5	dean	dean@example.org	\N	\N
7	stranger	\N	\N	\N
8	ann@far	\N	\N	\N
9	stranger@far	\N	\N	\N
6	(erased 6)	\N	\\x69a70db3429be07d42da59345446f9d9daf651ad2634f38e40b6224e360409f8	2027-01-04 04:35:08.219516+00
\.

SELECT pg_catalog.setval('public.accounts_id_seq', 13, true);

SELECT pg_catalog.setval('public.clusters_id_seq', 2, true);

SELECT pg_catalog.setval('public.entries_id_seq', 47, true);

SELECT pg_catalog.setval('public.events_id_seq', 10, true);

SELECT pg_catalog.setval('public.grants_id_seq', 11, true);

SELECT pg_catalog.setval('public.job_resources_id_seq', 13, true);

SELECT pg_catalog.setval('public.limit_settings_id_seq', 6, true);

SELECT pg_catalog.setval('public.member_caps_revision_seq', 2, true);

SELECT pg_catalog.setval('public.partition_qos_id_seq', 2, true);

SELECT pg_catalog.setval('public.resources_id_seq', 2, true);

SELECT pg_catalog.setval('public.run_history_step_seq', 3, true);

SELECT pg_catalog.setval('public.source_accounts_id_seq', 8, true);

SELECT pg_catalog.setval('public.step_queue_id_seq', 12, true);

SELECT pg_catalog.setval('public.tariffs_id_seq', 2, true);

SELECT pg_catalog.setval('public.tasks_id_seq', 1, true);

SELECT pg_catalog.setval('public.tokens_id_seq', 2, true);

SELECT pg_catalog.setval('public.users_id_seq', 9, true);

ALTER TABLE ONLY public.account_names
    ADD CONSTRAINT account_names_pkey PRIMARY KEY (folded);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.activity_months
    ADD CONSTRAINT activity_months_pkey PRIMARY KEY (account, day, cluster);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_pkey PRIMARY KEY (user_id, cluster, slurm_account, account);

ALTER TABLE ONLY public.branch_days
    ADD CONSTRAINT branch_days_pkey PRIMARY KEY (account, resource, day);

ALTER TABLE ONLY public.branch_links
    ADD CONSTRAINT branch_links_pkey PRIMARY KEY (below, depth, starts) INCLUDE (above, ends);

ALTER TABLE ONLY public.cap_alerts
    ADD CONSTRAINT cap_alerts_pkey PRIMARY KEY (account, user_id, resource);

ALTER TABLE ONLY public.changed_runs
    ADD CONSTRAINT changed_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.closings
    ADD CONSTRAINT closings_entry_key UNIQUE (entry);

ALTER TABLE ONLY public.closings
    ADD CONSTRAINT closings_pkey PRIMARY KEY (month);

ALTER TABLE ONLY public.cluster_alerts
    ADD CONSTRAINT cluster_alerts_pkey PRIMARY KEY (cluster, kind, mark);

ALTER TABLE ONLY public.cluster_days
    ADD CONSTRAINT cluster_days_pkey PRIMARY KEY (day, cluster, partition_qos, resource, kind);

ALTER TABLE ONLY public.cluster_sizes
    ADD CONSTRAINT cluster_sizes_pkey PRIMARY KEY (cluster, starts);

ALTER TABLE ONLY public.clusters
    ADD CONSTRAINT clusters_name_key UNIQUE (name) DEFERRABLE INITIALLY DEFERRED;

ALTER TABLE ONLY public.clusters
    ADD CONSTRAINT clusters_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.enforced_limits
    ADD CONSTRAINT enforced_limits_pkey PRIMARY KEY (cluster, is_hook, account_name, user_name, partition, limit_name);

ALTER TABLE ONLY public.enforcement
    ADD CONSTRAINT enforcement_pkey PRIMARY KEY (cluster);

ALTER TABLE ONLY public.enforcement_steps
    ADD CONSTRAINT enforcement_steps_pkey PRIMARY KEY (cluster, place);

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.expired_entries
    ADD CONSTRAINT expired_entries_pkey PRIMARY KEY (entry);

ALTER TABLE ONLY public.former_budgets
    ADD CONSTRAINT former_budgets_pkey PRIMARY KEY (grant_id);

ALTER TABLE ONLY public.former_parents
    ADD CONSTRAINT former_parents_pkey PRIMARY KEY (account, starts);

ALTER TABLE ONLY public.grant_revisions
    ADD CONSTRAINT grant_revisions_entry_key UNIQUE (entry);

ALTER TABLE ONLY public.grant_revisions
    ADD CONSTRAINT grant_revisions_pkey PRIMARY KEY (id, revision);

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.held_runs
    ADD CONSTRAINT held_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.invoice_lines
    ADD CONSTRAINT invoice_lines_pkey PRIMARY KEY (invoice, place);

ALTER TABLE ONLY public.invoices
    ADD CONSTRAINT invoices_account_month_key UNIQUE (account, month);

ALTER TABLE ONLY public.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (number);

ALTER TABLE ONLY public.job_resources
    ADD CONSTRAINT job_resources_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.job_resources
    ADD CONSTRAINT job_resources_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (is_only_row);

ALTER TABLE ONLY public.limit_settings
    ADD CONSTRAINT limit_settings_pkey PRIMARY KEY (account, kind, resource, user_id, id);

ALTER TABLE ONLY public.manual_charges
    ADD CONSTRAINT manual_charges_pkey PRIMARY KEY (entry);

ALTER TABLE ONLY public.member_caps
    ADD CONSTRAINT member_caps_pkey PRIMARY KEY (account, user_id, resource);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (account, user_id, cluster);

ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.minute_limits
    ADD CONSTRAINT minute_limits_pkey PRIMARY KEY (cluster, slurm_account, set_on);

ALTER TABLE ONLY public.monthly_mails
    ADD CONSTRAINT monthly_mails_pkey PRIMARY KEY (account);

ALTER TABLE ONLY public.open_runs
    ADD CONSTRAINT open_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.openings
    ADD CONSTRAINT openings_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (event, address);

ALTER TABLE ONLY public.partition_qos
    ADD CONSTRAINT partition_qos_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.partition_qos
    ADD CONSTRAINT partition_qos_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.pending_indexes
    ADD CONSTRAINT pending_indexes_pkey PRIMARY KEY (step);

ALTER TABLE ONLY public.pool_alerts
    ADD CONSTRAINT pool_alerts_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.pool_days
    ADD CONSTRAINT pool_days_pkey PRIMARY KEY (account, resource, day);

ALTER TABLE ONLY public.pool_months
    ADD CONSTRAINT pool_months_pkey PRIMARY KEY (account, resource, day);

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.prices
    ADD CONSTRAINT prices_pkey PRIMARY KEY (entry);

ALTER TABLE ONLY public.provisioned
    ADD CONSTRAINT provisioned_pkey PRIMARY KEY (cluster, slurm_account, user_name);

ALTER TABLE ONLY public.provisioning
    ADD CONSTRAINT provisioning_pkey PRIMARY KEY (cluster);

ALTER TABLE ONLY public.provisioning_steps
    ADD CONSTRAINT provisioning_steps_pkey PRIMARY KEY (cluster, place);

ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.reservation_periods
    ADD CONSTRAINT reservation_periods_pkey PRIMARY KEY (cluster, start_at);

ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (cluster, id, start_at);

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_name_key UNIQUE (name);

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.run_history
    ADD CONSTRAINT run_history_pkey PRIMARY KEY (cluster, job, key_time, entry);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.seen_payers
    ADD CONSTRAINT seen_payers_pkey PRIMARY KEY (account, user_id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY public.slurm_facts
    ADD CONSTRAINT slurm_facts_pkey PRIMARY KEY (cluster);

ALTER TABLE ONLY public.source_accounts
    ADD CONSTRAINT source_accounts_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.source_accounts
    ADD CONSTRAINT source_accounts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.step_queue
    ADD CONSTRAINT step_queue_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.steps_queued
    ADD CONSTRAINT steps_queued_pkey PRIMARY KEY (cluster);

ALTER TABLE ONLY public.tariffs
    ADD CONSTRAINT tariffs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tariffs
    ADD CONSTRAINT tariffs_text_excl EXCLUDE USING hash (text WITH =);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (entry, starts);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_pkey PRIMARY KEY (entry);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_received_key UNIQUE (received);

ALTER TABLE ONLY public.uids
    ADD CONSTRAINT uids_pkey PRIMARY KEY (cluster, uid);

ALTER TABLE ONLY public.usage_days
    ADD CONSTRAINT usage_days_pkey PRIMARY KEY (account, day, user_id, partition_qos, cluster, resource, kind);

ALTER TABLE ONLY public.used_credentials
    ADD CONSTRAINT used_credentials_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_name_key UNIQUE (name);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

CREATE INDEX accounts_merged_into_idx ON public.accounts USING btree (merged_into) WHERE (merged_into IS NOT NULL);

CREATE INDEX accounts_parent_idx ON public.accounts USING btree (parent) WHERE (parent IS NOT NULL);

CREATE INDEX branch_links_above_idx ON public.branch_links USING btree (above);

CREATE INDEX deleted_run_keys_cluster_last_day_idx ON public.deleted_run_keys USING btree (cluster, last_day);

CREATE INDEX entries_account_id_idx ON public.entries USING btree (account, id);

CREATE INDEX entries_that_made_accounts ON public.entries USING btree (account) WHERE (kind = ANY (ARRAY['account_created'::text, 'slurm_account_added'::text]));

CREATE UNIQUE INDEX entries_undone_once ON public.entries USING btree (undoes) WHERE (undoes IS NOT NULL);

CREATE INDEX events_account_id_idx ON public.events USING btree (account, id);

CREATE INDEX former_parents_parent_idx ON public.former_parents USING btree (parent);

CREATE INDEX grant_revisions_part_of_idx ON public.grant_revisions USING btree (part_of) WHERE (part_of IS NOT NULL);

CREATE INDEX grants_account_resource_idx ON public.grants USING btree (account, resource);

CREATE UNIQUE INDEX grants_by_reference ON public.grants USING btree (reference) WHERE ((reference IS NOT NULL) AND (NOT is_revoked));

CREATE INDEX held_runs_account_idx ON public.held_runs USING btree (account);

CREATE INDEX invoices_month_number_idx ON public.invoices USING btree (month, number);

CREATE INDEX manual_charges_account_day_idx ON public.manual_charges USING btree (account, day);

CREATE UNIQUE INDEX manual_charges_by_reference ON public.manual_charges USING btree (reference) WHERE (reference IS NOT NULL);

CREATE INDEX members_user_id_idx ON public.members USING btree (user_id);

CREATE INDEX open_runs_account_idx ON public.open_runs USING btree (account);

CREATE INDEX open_runs_user_id_idx ON public.open_runs USING btree (user_id);

CREATE INDEX outbox_expr_due_at_event_idx ON public.outbox USING btree (((address = ''::text)), due_at, event);

CREATE INDEX prices_list_resource_starts_entry_idx ON public.prices USING btree (list, resource, starts, entry);

CREATE INDEX reservations_cluster_name_idx ON public.reservations USING btree (cluster, name);

CREATE INDEX run_history_account_entry_idx ON public.run_history USING btree (account, entry);

CREATE INDEX run_history_entry_cluster_job_key_time_idx ON public.run_history USING btree (entry, cluster, job, key_time);

CREATE INDEX runs_by_day_and_payer ON public.runs USING btree (last_day, account, user_id);

CREATE INDEX runs_by_name ON public.runs USING btree (account, name COLLATE "C");

CREATE INDEX runs_by_other_job ON public.runs USING btree (cluster, other_job DESC) WHERE (other_job IS NOT NULL);

CREATE INDEX runs_in_reservations ON public.runs USING btree (cluster, start_at) WHERE (((flags)::integer & 8192) <> 0);

CREATE INDEX runs_with_half_id ON public.runs USING btree (cluster, ((((key_time % (900)::bigint) * 2) + ((job < 0))::integer)), key_time) WHERE (((marks)::integer & 8) <> 0);

CREATE INDEX sessions_expires_at_idx ON public.sessions USING btree (expires_at);

CREATE INDEX step_queue_cluster_last_end_idx ON public.step_queue USING btree (cluster, last_end);

CREATE INDEX tasks_cluster_id_idx ON public.tasks USING btree (cluster, id) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));

CREATE INDEX terms_account_idx ON public.terms USING btree (account);

CREATE INDEX transfers_source_idx ON public.transfers USING btree (source);

CREATE INDEX usage_days_by_user ON public.usage_days USING btree (user_id, public.period_of('quarter'::text, day));

CREATE INDEX usage_days_of_no_job ON public.usage_days USING btree (day) WHERE (cluster = 0);

CREATE INDEX used_credentials_at_idx ON public.used_credentials USING btree (at);

CREATE INDEX users_erased_at_idx ON public.users USING btree (erased_at) WHERE (erased_at IS NOT NULL);

CREATE TRIGGER closed_invoices_are_whole AFTER INSERT ON public.invoice_lines REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_addition();

CREATE TRIGGER closed_months_are_whole AFTER INSERT ON public.invoices REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_addition();

CREATE TRIGGER closings_are_final BEFORE DELETE OR UPDATE OR TRUNCATE ON public.closings FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();

CREATE TRIGGER entries_are_final BEFORE DELETE OR UPDATE OR TRUNCATE ON public.entries FOR EACH STATEMENT WHEN ((current_setting('allot.erasing'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION public.refuse_change();

CREATE TRIGGER invoice_lines_are_final BEFORE DELETE OR UPDATE OR TRUNCATE ON public.invoice_lines FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();

CREATE TRIGGER invoices_are_final BEFORE DELETE OR UPDATE OR TRUNCATE ON public.invoices FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(id);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.cluster_sizes
    ADD CONSTRAINT cluster_sizes_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.enforced_limits
    ADD CONSTRAINT enforced_limits_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.enforcement
    ADD CONSTRAINT enforcement_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.enforcement_steps
    ADD CONSTRAINT enforcement_steps_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.member_caps
    ADD CONSTRAINT member_caps_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(id);

ALTER TABLE ONLY public.member_caps
    ADD CONSTRAINT member_caps_resource_fkey FOREIGN KEY (resource) REFERENCES public.resources(id);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(id);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.minute_limits
    ADD CONSTRAINT minute_limits_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_event_fkey FOREIGN KEY (event) REFERENCES public.events(id);

ALTER TABLE ONLY public.provisioned
    ADD CONSTRAINT provisioned_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.provisioning
    ADD CONSTRAINT provisioning_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.provisioning_steps
    ADD CONSTRAINT provisioning_steps_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.reservation_periods
    ADD CONSTRAINT reservation_periods_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.slurm_facts
    ADD CONSTRAINT slurm_facts_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_received_fkey FOREIGN KEY (received) REFERENCES public.grants(id);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_source_fkey FOREIGN KEY (source) REFERENCES public.grants(id);

ALTER TABLE ONLY public.uids
    ADD CONSTRAINT uids_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

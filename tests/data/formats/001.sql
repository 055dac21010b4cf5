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

CREATE FUNCTION public.account_after_merges(id integer) RETURNS integer
    LANGUAGE sql STABLE STRICT
    AS $_$
    WITH RECURSIVE chain AS (
        SELECT a.id, a.merged_into FROM accounts a WHERE a.id = $1
        UNION SELECT a.id, a.merged_into FROM accounts a JOIN chain ON a.id = chain.merged_into
    )
    SELECT chain.id FROM chain WHERE merged_into IS NULL
$_$;

CREATE FUNCTION public.account_lineage(id integer) RETURNS SETOF integer
    LANGUAGE sql STABLE STRICT
    AS $_$
    WITH RECURSIVE up (id) AS (
        SELECT $1 UNION SELECT a.parent FROM accounts a JOIN up USING (id) WHERE a.parent IS NOT NULL
    )
    SELECT id FROM up
$_$;

CREATE FUNCTION public.key_field(key text, place integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN NULLIF(split_part(key, chr(31), place), chr(30));

CREATE FUNCTION public.period_of(kind text, day date) RETURNS date
    LANGUAGE sql IMMUTABLE
    RETURN (date_trunc(kind, (day)::timestamp without time zone))::date;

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

CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% is never edited: correct it with a new entry', TG_TABLE_NAME;
END
$$;

SET default_tablespace = '';

SET default_table_access_method = heap;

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
    class integer NOT NULL,
    owner integer NOT NULL,
    shape integer NOT NULL,
    tariff integer NOT NULL,
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    more_charges bigint[]
);

CREATE FUNCTION public.run_charges(r public.runs) RETURNS TABLE(resource smallint, amount bigint)
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT r.resource_1, r.amount_1 WHERE r.resource_1 IS NOT NULL
    UNION ALL SELECT r.resource_2, r.amount_2 WHERE r.resource_2 IS NOT NULL
    UNION ALL SELECT r.more_charges[i]::smallint, r.more_charges[i + 1]
              FROM generate_series(1, cardinality(r.more_charges), 2) i WHERE r.more_charges IS NOT NULL
$$;

CREATE FUNCTION public.sees_account(s public.scope, account integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((s).accounts IS NULL) OR (account = ANY ((s).accounts)));

CREATE FUNCTION public.sees_work(s public.scope, account integer, person integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((s).managed IS NULL) OR ((cardinality((s).managed) > 0) AND (account = ANY ((s).managed))) OR ((person = NULLIF((s).user_id, 0)) AND (((s).within IS NULL) OR (account = ANY ((s).within)))));

CREATE TABLE public.account_names (
    folded text NOT NULL,
    account integer NOT NULL,
    spelled text NOT NULL
);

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
    CONSTRAINT accounts_state_check CHECK ((state = ANY (ARRAY['open'::text, 'suspended'::text, 'closed'::text])))
)
WITH (fillfactor='40');

CREATE SEQUENCE public.accounts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.accounts_id_seq OWNED BY public.accounts.id;

CREATE TABLE public.associations (
    user_id integer NOT NULL,
    cluster smallint NOT NULL,
    slurm_account text NOT NULL,
    account integer NOT NULL,
    is_default boolean NOT NULL,
    qos text[] NOT NULL,
    default_qos text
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
    CONSTRAINT grants_amount_check CHECK ((amount >= (0)::numeric)),
    CONSTRAINT grants_check CHECK ((ends >= starts))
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
          WHERE (t.received = g.id)) AS source
   FROM public.grants g;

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
    class integer NOT NULL,
    owner integer NOT NULL,
    shape integer NOT NULL,
    tariff integer NOT NULL,
    refund_share integer,
    local_origin integer,
    cluster smallint NOT NULL,
    flags smallint NOT NULL,
    marks smallint NOT NULL,
    resource_1 smallint,
    resource_2 smallint,
    name text,
    more_charges bigint[]
);

CREATE TABLE public.classes (
    id integer NOT NULL,
    key text NOT NULL,
    partition text GENERATED ALWAYS AS (public.key_field(key, 1)) STORED,
    qos text GENERATED ALWAYS AS (public.key_field(key, 2)) STORED
);

ALTER TABLE public.classes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.classes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.cluster_alerts (
    cluster smallint NOT NULL,
    kind text NOT NULL,
    mark text NOT NULL
);

CREATE TABLE public.cluster_days (
    day date NOT NULL,
    class integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL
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
    status jsonb DEFAULT '{}'::jsonb NOT NULL
)
WITH (fillfactor='20');

ALTER TABLE public.clusters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.clusters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
    replaced bigint NOT NULL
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
    CONSTRAINT enforcement_mode_check CHECK ((mode = ANY (ARRAY['off'::text, 'dry-run'::text, 'on'::text])))
)
WITH (fillfactor='20');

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
    note text
);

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
    detail jsonb NOT NULL
);

ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
    part_of bigint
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

CREATE TABLE public.ledger (
    is_only_row boolean DEFAULT true NOT NULL,
    timezone text NOT NULL,
    identity uuid DEFAULT gen_random_uuid() NOT NULL,
    names_version bigint DEFAULT 0 NOT NULL,
    CONSTRAINT ledger_is_only_row_check CHECK (is_only_row)
);

CREATE TABLE public.manual_charges (
    entry bigint NOT NULL,
    account integer NOT NULL,
    user_id integer DEFAULT 0 NOT NULL,
    day date NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    CONSTRAINT manual_charges_amount_check CHECK ((amount > (0)::numeric))
);

CREATE TABLE public.member_caps (
    account integer NOT NULL,
    user_id integer NOT NULL,
    resource smallint NOT NULL,
    amount numeric NOT NULL,
    CONSTRAINT member_caps_amount_check CHECK ((amount >= (0)::numeric))
);

CREATE TABLE public.members (
    account integer NOT NULL,
    user_id integer NOT NULL,
    role text NOT NULL,
    cluster smallint DEFAULT 0 NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['member'::text, 'manager'::text])))
);

CREATE TABLE public.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL,
    constraints text[] NOT NULL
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
    amounts bigint[] NOT NULL
);

CREATE TABLE public.openings (
    account integer NOT NULL,
    resource smallint NOT NULL,
    through date NOT NULL,
    amount numeric NOT NULL,
    entry bigint NOT NULL,
    CONSTRAINT openings_amount_check CHECK ((amount >= (0)::numeric))
);

CREATE TABLE public.outbox (
    event bigint NOT NULL,
    address text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text
);

CREATE TABLE public.owners (
    id integer NOT NULL,
    key text NOT NULL
);

ALTER TABLE public.owners ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.owners_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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

CREATE VIEW public.pool_usage AS
 SELECT d.account,
    d.resource,
    d.day,
    d.charged,
    d.refunded
   FROM public.pool_days d
  WHERE (NOT (EXISTS ( SELECT
           FROM public.openings o
          WHERE (((o.account = d.account) AND (o.resource = d.resource)) AND (d.day <= o.through)))))
UNION ALL
 SELECT openings.account,
    openings.resource,
    openings.through AS day,
    openings.amount AS charged,
    0 AS refunded
   FROM public.openings;

CREATE TABLE public.pools (
    account integer NOT NULL,
    resource smallint NOT NULL
);

CREATE TABLE public.replies (
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    etag text,
    body json NOT NULL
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
    class integer NOT NULL,
    owner integer NOT NULL,
    shape integer NOT NULL,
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
    step bigint NOT NULL
);

CREATE SEQUENCE public.run_history_step_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.run_history_step_seq OWNED BY public.run_history.step;

CREATE TABLE public.sessions (
    digest text NOT NULL COLLATE pg_catalog."C",
    is_open boolean DEFAULT false NOT NULL,
    token integer,
    user_id integer,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sessions_check CHECK (((user_id IS NOT NULL) OR (token IS NOT NULL)))
);

CREATE TABLE public.shapes (
    id integer NOT NULL,
    key text NOT NULL
);

ALTER TABLE public.shapes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.shapes_id_seq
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
    e.summary,
    e.message,
    e.detail,
    e.account AS _account
   FROM public.events e;

CREATE TABLE public.uids (
    cluster smallint NOT NULL,
    uid bigint NOT NULL,
    name text,
    looked_up_at timestamp with time zone,
    asked_at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.usage_days (
    account integer NOT NULL,
    day date NOT NULL,
    user_id integer NOT NULL,
    class integer NOT NULL,
    runs integer NOT NULL,
    cluster smallint NOT NULL,
    resource smallint NOT NULL,
    charged numeric NOT NULL,
    refunded numeric NOT NULL
);

CREATE TABLE public.used_credentials (
    digest text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.users (
    id integer NOT NULL,
    name text NOT NULL,
    email text,
    erased_digest bytea,
    erased_at timestamp with time zone
);

ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE ONLY public.accounts ALTER COLUMN id SET DEFAULT nextval('public.accounts_id_seq'::regclass);

ALTER TABLE ONLY public.run_history ALTER COLUMN step SET DEFAULT nextval('public.run_history_step_seq'::regclass);

COPY public.account_names (folded, account, spelled) FROM stdin;
physics	1	physics
chemistry	2	chemistry
physics@far	4	physics@far
old	2	old
\.

COPY public.accounts (id, name, version, state, parent, parent_source, merged_into, revision, title, contact, tags, outside_id) FROM stdin;
4	physics@far	1798881637386169	open	\N	\N	\N	1	\N	\N	{}	\N
1	physics	1798881637627244	open	\N	\N	\N	2	Plasma physics	\N	{science}	\N
2	chemistry	1798881637636676	open	\N	\N	\N	2	\N	\N	{}	\N
3	old	1798881637636706	open	\N	\N	2	1	\N	\N	{}	\N
\.

COPY public.associations (user_id, cluster, slurm_account, account, is_default, qos, default_qos) FROM stdin;
\.

COPY public.changed_runs (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, class, owner, shape, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges) FROM stdin;
8	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	21600000	\N	3600	86400	2026-03-01	1	1	2	3	8	1	\N	\N	1	0	0	1	\N	job	\N
\.

COPY public.classes (id, key) FROM stdin;
1	bignormal
2	sharednormal
3	shared
4	workq
\.

COPY public.cluster_alerts (cluster, kind, mark) FROM stdin;
\.

COPY public.cluster_days (day, class, runs, cluster, resource, charged, refunded) FROM stdin;
2027-01-01	2	1	1	1	3240000000	0
2026-03-01	1	1	1	3	28800000	0
2026-03-01	1	1	1	2	14400000	0
2026-12-31	2	0	1	1	6480000000	0
2025-03-03	4	2	2	1	28800000	0
2026-03-01	1	1	1	1	7200000	0
2026-03-01	2	4	1	1	842400000	32400000
\.

COPY public.clusters (id, name, slurm_name, source, realm, timezone, until, tariff, resources, policy, has_default_prices, allows_set_default, runs, complete_from, complete_through, last_error, cursor, status) FROM stdin;
1	rig	rig	push	\N	America/Montreal	\N	1	{1,2,3}	[]	f	f	9	\N	\N	\N	{"from": 0, "gaps": [], "flaws": [], "swept": 0, "through": 0, "oldest_end": 0, "swept_deep": 0}	{}
2	far	far	push	far	America/Montreal	\N	0	{1,2}	[]	t	f	2	\N	\N	\N	{"from": 0, "gaps": [], "flaws": [], "swept": 0, "through": 0, "oldest_end": 0, "swept_deep": 0}	{}
\.

COPY public.enforced_limits (cluster, is_hook, account_name, user_name, partition, limit_name, account, resource, user_id, stage, state, replaced) FROM stdin;
\.

COPY public.enforcement (cluster, mode, is_paused, confirmed, is_backfilling, checked_at, pass_ms, last_error) FROM stdin;
1	off	f	{}	f	\N	\N	\N
2	off	f	{}	f	\N	\N	\N
\.

COPY public.enforcement_steps (cluster, place, account, resource, user_id, account_name, wanted, status, is_hook, slurm_account, partition, limit_name, actual, replaced, cause, reason, note) FROM stdin;
\.

COPY public.entries (id, at, undoes, token_id, user_id, account, resource, kind, reason, detail) FROM stdin;
1	2027-01-02 09:20:37.289778+00	\N	\N	\N	\N	\N	token_created	\N	{"role": "admin", "token": 1}
2	2027-01-02 09:20:37.329249+00	\N	1	\N	1	1	grant	award	{"ends": "2026-12-31", "grant": 1, "amount": "1000", "starts": "2026-01-01", "account": "physics", "revoked": false, "resource": "cpu", "carry_debt": true}
3	2027-01-02 09:20:37.346957+00	\N	1	\N	1	1	grant	award	{"ends": "2027-12-31", "grant": 2, "amount": "5000", "starts": "2027-01-01", "account": "physics", "revoked": false, "resource": "cpu", "carry_debt": false}
4	2027-01-02 09:20:37.350013+00	\N	1	\N	1	2	grant	award	{"grant": 3, "amount": "90", "starts": "2026-01-01", "account": "physics", "revoked": false, "resource": "gpu", "carry_debt": false}
5	2027-01-02 09:20:37.354618+00	\N	1	\N	2	1	grant	award	{"ends": "2026-12-31", "grant": 4, "amount": "3650", "slices": {"carry": 1, "every": "quarter", "borrow": 0}, "starts": "2026-01-01", "account": "chemistry", "revoked": false, "resource": "cpu", "carry_debt": false}
6	2027-01-02 09:20:37.359503+00	\N	1	\N	3	1	grant	award	{"grant": 5, "amount": "10", "starts": "2026-01-01", "account": "old", "revoked": false, "resource": "cpu", "carry_debt": false}
7	2027-01-02 09:20:37.405509+00	\N	1	\N	1	\N	refund	fixture	{"job": "7", "runs": 1, "share": "0.5", "amounts": [{"amount": "4.5", "resource": "cpu"}], "cluster": "rig"}
8	2027-01-02 09:20:37.420078+00	\N	1	\N	2	\N	move	fixture	{"job": "8", "runs": 1, "amounts": [{"amount": "5", "resource": "cpu"}], "cluster": "rig"}
9	2027-01-02 09:20:37.432055+00	\N	1	\N	1	2	transfer	fixture	{"grant": 3, "amount": "80", "before": {"amount": "90", "starts": "2026-01-01", "account": "physics", "revoked": false, "resource": "gpu", "carry_debt": false}, "starts": "2026-01-01", "account": "physics", "revoked": false, "resource": "gpu", "carry_debt": false}
10	2027-01-02 09:20:37.432055+00	\N	1	\N	2	2	transfer_in	fixture	{"grant": 6, "amount": "10", "starts": "2027-01-02", "account": "chemistry", "part_of": 9, "revoked": false, "resource": "gpu", "carry_debt": false}
11	2027-01-02 09:20:37.440946+00	\N	1	\N	1	1	charge	fixture	{"on": "2026-05-04", "amount": "12.5"}
12	2027-01-02 09:20:37.449953+00	\N	1	\N	2	1	opening	fixture	{"amount": "40", "through": "2026-01-31"}
13	2027-01-02 09:20:37.463814+00	\N	1	\N	\N	\N	reprice	fixture	{"to": "2026-06-01", "from": "2026-01-01", "tariff": 2, "cluster": "rig"}
14	2027-01-02 09:20:37.617082+00	\N	1	\N	1	\N	member	\N	{"role": "manager", "user_id": 1}
15	2027-01-02 09:20:37.627186+00	\N	1	\N	1	\N	account	\N	{"tags": ["science"], "title": "Plasma physics"}
16	2027-01-02 09:20:37.63594+00	\N	1	\N	2	\N	merge	fixture	{"runs": 1, "merged": "old"}
17	2027-01-02 09:20:37.651308+00	\N	1	\N	\N	\N	erasure	fixture	{"user_id": 3}
\.

COPY public.events (id, uid, at, kind, account, resource, cluster, summary, message, detail) FROM stdin;
\.

COPY public.grant_revisions (id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow, is_revoked, reference, revision, entry, part_of) FROM stdin;
1	1	1	3600000000	2026-01-01	2026-12-31	t	\N	0	0	0	f	\N	1	2	\N
2	1	1	18000000000	2027-01-01	2027-12-31	f	\N	0	0	0	f	\N	1	3	\N
3	1	2	324000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	4	\N
4	2	1	13140000000	2026-01-01	2026-12-31	f	\N	3	1	0	f	\N	1	5	\N
5	3	1	36000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1	6	\N
3	1	2	288000000	2026-01-01	\N	f	\N	0	0	0	f	\N	2	9	\N
6	2	2	36000000	2027-01-02	\N	f	\N	0	0	0	f	\N	1	10	9
\.

COPY public.grants (id, account, resource, amount, starts, ends, carry_debt, rate, slice_months, slice_carry, slice_borrow, is_revoked, reference, revision) FROM stdin;
1	1	1	3600000000	2026-01-01	2026-12-31	t	\N	0	0	0	f	\N	1
2	1	1	18000000000	2027-01-01	2027-12-31	f	\N	0	0	0	f	\N	1
4	2	1	13140000000	2026-01-01	2026-12-31	f	\N	3	1	0	f	\N	1
3	1	2	288000000	2026-01-01	\N	f	\N	0	0	0	f	\N	2
6	2	2	36000000	2027-01-02	\N	f	\N	0	0	0	f	\N	1
5	2	1	36000000	2026-01-01	\N	f	\N	0	0	0	f	\N	1
\.

COPY public.held_runs (cluster, job, key_time, account, hold, reason) FROM stdin;
1	9	1772359140	2	twin	it looks like a stored run, sent again in another time zone or under its other id
1	4	1772362740	1	unknown_gpu	the table on line 4 of the tariff has no GPU type "b200"
\.

COPY public.ledger (is_only_row, timezone, identity, names_version) FROM stdin;
t	America/Montreal	8350cbf7-0ef6-46d7-9bb6-dbd456808523	2
\.

COPY public.manual_charges (entry, account, user_id, day, resource, amount) FROM stdin;
11	1	0	2026-05-04	1	45000000
\.

COPY public.member_caps (account, user_id, resource, amount) FROM stdin;
\.

COPY public.members (account, user_id, role, cluster) FROM stdin;
1	1	manager	0
\.

COPY public.migrations (version, applied_at, constraints) FROM stdin;
1	2027-01-02 09:20:37.242045+00	{migrations_pkey,ledger_pkey,tariffs_pkey,tariffs_text_excl,clusters_pkey,clusters_name_key,resources_pkey,resources_name_key,accounts_pkey,accounts_name_key,account_names_pkey,users_pkey,users_name_key,members_pkey,members_account_fkey,members_user_id_fkey,classes_pkey,classes_key_excl,owners_pkey,owners_key_excl,shapes_pkey,shapes_key_excl,member_caps_pkey,member_caps_account_fkey,member_caps_user_id_fkey,member_caps_resource_fkey,associations_pkey,associations_user_id_fkey,associations_cluster_fkey,associations_account_fkey,runs_pkey,held_runs_pkey,changed_runs_pkey,run_history_pkey,open_runs_pkey,pools_pkey,pool_days_pkey,usage_days_pkey,pool_months_pkey,cluster_days_pkey,entries_pkey,grants_pkey,grant_revisions_pkey,grant_revisions_entry_key,transfers_pkey,transfers_received_key,openings_pkey,manual_charges_pkey,tokens_pkey,tokens_digest_key,tokens_user_id_fkey,tokens_cluster_fkey,replies_pkey,sessions_pkey,sessions_token_fkey,sessions_user_id_fkey,uids_pkey,uids_cluster_fkey,used_credentials_pkey,tasks_pkey,tasks_cluster_fkey,enforcement_pkey,enforcement_cluster_fkey,enforced_limits_pkey,enforced_limits_cluster_fkey,enforcement_steps_pkey,enforcement_steps_cluster_fkey,events_pkey,outbox_pkey,outbox_event_fkey,pool_alerts_pkey,cluster_alerts_pkey}
\.

COPY public.open_runs (cluster, job, key_time, digest, account, user_id, partition, start_at, seconds, count, cpus, mem_kib, gpus, resources, amounts) FROM stdin;
\.

COPY public.openings (account, resource, through, amount, entry) FROM stdin;
2	1	2026-01-31	144000000	12
\.

COPY public.outbox (event, address, due_at, attempts, last_error) FROM stdin;
\.

COPY public.owners (id, key) FROM stdin;
1	rigchemistry
2	rigold
3	rigphysics
4	farphysicslab
\.

COPY public.pool_alerts (account, resource, threshold, whole, period_ends, forecast_granted, expires_on) FROM stdin;
\.

COPY public.pool_days (account, day, runs, resource, charged, refunded) FROM stdin;
1	2026-03-01	1	3	28800000	0
1	2026-12-31	0	1	6480000000	0
1	2027-01-01	1	1	3240000000	0
1	2026-03-01	1	2	14400000	0
4	2025-03-03	2	1	28800000	0
1	2026-05-04	0	1	45000000	0
1	2026-03-01	2	1	72000000	32400000
2	2026-03-01	3	1	777600000	0
\.

COPY public.pool_months (account, day, runs, resource, charged, refunded) FROM stdin;
1	2027-01-01	1	1	3240000000	0
1	2026-03-01	1	2	14400000	0
1	2026-12-01	0	1	6480000000	0
1	2026-03-01	1	3	28800000	0
4	2025-03-01	2	1	28800000	0
1	2026-05-01	0	1	45000000	0
1	2026-03-01	2	1	72000000	32400000
2	2026-03-01	3	1	777600000	0
\.

COPY public.pools (account, resource) FROM stdin;
1	1
1	2
2	1
1	3
4	1
2	2
\.

COPY public.replies (key, fingerprint, at, status, etag, body) FROM stdin;
8e0f84410cc46fa523659152d3ac827bc4861383d1f6b4a00b1955ccab7f0cd2	840f3e90d1ab2a89f065ffa6d4d8ed6fec378c0fb327bbe4d6e7806dc9436375	2027-01-02 09:20:37.405509+00	201	\N	{"runs":1,"amounts":[{"resource":"cpu","amount":"4.5"}],"share":"0.5","entry":7,"still_running":0,"dry_run":false,"effects":[{"account":"physics","resource":"cpu","before":{"granted":"5000","used":"1715","remaining":"3285","available":"3285","state":"active"},"after":{"granted":"5000","used":"1710.5","remaining":"3289.5","available":"3289.5","state":"active"}}]}
b46737617d24e6db25080f81056229eadd66d0e48b7773c774d288f3ae872b4d	266f7d9a3989ed8634a0985823c877f7b4646c4b63e1f2752d5d75b2cea171ff	2027-01-02 09:20:37.420078+00	201	\N	{"runs":1,"amounts":[{"resource":"cpu","amount":"5"}],"entry":8,"still_running":0,"dry_run":false,"effects":[{"account":"physics","resource":"cpu","before":{"granted":"5000","used":"1710.5","remaining":"3289.5","available":"3289.5","state":"active"},"after":{"granted":"5000","used":"1705.5","remaining":"3294.5","available":"3294.5","state":"active"}}]}
834d8d6341763316025f6101c0cbb2a8a1734459da10ab244fd1c1f74d5480bd	530a678fced5285f513fa9d2c0d5f1f272387cdbd9ec0cebe77a389348ad6d1d	2027-01-02 09:20:37.432055+00	201	\N	{"entry":9,"amount":"10","source":{"id":3,"account":"physics","resource":"gpu","amount":"80","rate":null,"starts":"2026-01-01","ends":null,"carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"10","source":null,"revision":2},"received":{"id":6,"account":"chemistry","resource":"gpu","amount":"10","rate":null,"starts":"2027-01-02","ends":null,"carry_debt":false,"slices":null,"reference":null,"revoked":false,"transferred":"0","source":3,"revision":1},"dry_run":false,"effects":[{"account":"physics","resource":"gpu","before":{"granted":"90","used":"4","remaining":"86","available":"86","state":"active"},"after":{"granted":"80","used":"4","remaining":"76","available":"76","state":"active"}},{"account":"chemistry","resource":"gpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"10","used":"0","remaining":"10","available":"10","state":"active"}}]}
a46dfe3abbebe300bb36c231b77eb1618c26446de88085cf5bf3501e5af73aca	26133fecc292b0fd67dbd0984e0de44cf442611802cf2ce25799f9b12431e60f	2027-01-02 09:20:37.440946+00	201	\N	{"entry":11,"account":"physics","resource":"cpu","amount":"12.5","on":"2026-05-04","notices":[],"dry_run":false,"effects":[{"account":"physics","resource":"cpu","before":{"granted":"5000","used":"1705.5","remaining":"3294.5","available":"3294.5","state":"active"},"after":{"granted":"5000","used":"1718","remaining":"3282","available":"3282","state":"active"}}]}
b454b8ea7943370082762b42f5b1955901871ade2df072a67a5a7ef6e15b72c9	b34b865a80aa32d09a1d0aee25a420a60addb145bd2650e901a04d80fac2140b	2027-01-02 09:20:37.449953+00	201	\N	{"entry":12,"account":"chemistry","resource":"cpu","amount":"40","through":"2026-01-31","notices":[],"dry_run":false,"effects":[{"account":"chemistry","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"}}]}
b1bb174e1a8d45a8d87258c28621f557a2abe90854018e54036e75684660e4e8	777805ade294e0d120e06b32bae6e944b4313e5f6d1694df1ca650a47911c6a2	2027-01-02 09:20:37.463814+00	202	\N	{"id":1,"state":"queued","entry":13,"in_force":false,"dry_run":false,"effects":[]}
789fbd5811e44fb4ca393987482b8623a0820dd821370428f8700caabfb8fd7a	2db1dff95788ad462a9a7a769c54daa1abfde1ec3025ccd68f86799f8ec623ad	2027-01-02 09:20:37.63594+00	200	"2"	{"account":"chemistry","state":"open","title":null,"contact":null,"tags":[],"outside_id":null,"revision":2,"parent":null,"entry":16,"merged":"old","runs":1,"dry_run":false,"effects":[{"account":"old","resource":"cpu","before":{"granted":"10","used":"6","remaining":"4","available":"4","state":"active"},"after":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"}},{"account":"chemistry","resource":"cpu","before":{"granted":"0","used":"0","remaining":"0","available":"0","state":"unfunded"},"after":{"granted":"10","used":"0","remaining":"10","available":"10","state":"active"}}]}
08021ee9f503b9f71c729b0336e8850114b9b285cd1e8cfbf4d771240527ccb5	ec6cb3d9c21ebdb5d1f26ee847d44cbebb2191c8ff0eb90973c4c24e4496337d	2027-01-02 09:20:37.651308+00	200	\N	{"entry":17,"user":"(erased 3)","runs":1,"notices":[],"dry_run":false,"effects":[]}
\.

COPY public.resources (id, name, unit) FROM stdin;
1	cpu	CPU hours
2	gpu	GPU hours
3	mem	GiB hours
\.

COPY public.run_history (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, class, owner, shape, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges, entry, step) FROM stdin;
7	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	32400000	\N	3600	86400	2026-03-01	1	1	2	3	4	1	\N	\N	1	0	0	1	\N	job	\N	7	1
8	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	18000000	\N	3600	86400	2026-03-01	1	1	2	3	3	1	\N	\N	1	0	0	1	\N	job	\N	8	2
3	-16777218	1772362740	\N	1772362800	1772366400	\N	\N	\N	3600000	14400000	3600	86400	2026-03-01	1	2	1	3	6	1	\N	\N	1	0	0	1	2	job	{3,28800000}	13	3
4	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	\N	\N	3600	86400	2026-03-01	1	1	2	3	5	1	\N	\N	1	0	1	\N	\N	job	\N	13	4
5	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	\N	\N	3600	86400	2026-03-01	1	1	2	3	7	1	\N	\N	1	0	0	\N	\N	job	\N	13	5
7	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	32400000	\N	3600	86400	2026-03-01	1	1	2	3	4	1	1800000	\N	1	0	0	1	\N	job	\N	13	7
8	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	18000000	\N	3600	86400	2026-03-01	2	1	2	3	3	1	\N	\N	1	0	2	1	\N	job	\N	13	8
9	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	360000000	\N	3600	86400	2026-03-01	2	1	2	1	1	1	\N	\N	1	0	0	1	\N	job	\N	13	9
6	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	10800000	\N	3600	86400	2026-03-01	2	3	2	2	2	1	\N	\N	1	0	0	1	\N	\N	\N	13	6
\.

COPY public.runs (job, other_job, key_time, submit_at, start_at, end_at, energy_j, cpu_used_s, mem_peak_kib, amount_1, amount_2, elapsed_s, limit_s, last_day, account, user_id, class, owner, shape, tariff, refund_share, local_origin, cluster, flags, marks, resource_1, resource_2, name, more_charges) FROM stdin;
1	\N	1798714740	\N	1798714800	1798812000	\N	\N	\N	9720000000	\N	97200	86400	2027-01-01	1	1	2	3	1	1	\N	\N	1	0	0	1	\N	new year	\N
9	\N	1772359140	\N	1772359200	1772362800	\N	\N	\N	\N	\N	3600	\N	2026-03-01	2	1	3	1	9	1	\N	-579395988	1	0	17	\N	\N	\N	\N
311	\N	1740996000	1740995940	1740996000	1740999600	\N	\N	\N	14400000	\N	3600	\N	2025-03-03	4	4	4	4	11	0	\N	\N	2	1	0	1	\N	run	\N
311	\N	1741003200	1740995940	1741003200	1741006800	\N	\N	\N	14400000	\N	3600	\N	2025-03-03	4	4	4	4	10	0	\N	\N	2	1	0	1	\N	run	\N
3	-16777218	1772362740	\N	1772362800	1772366400	\N	\N	\N	7200000	14400000	3600	86400	2026-03-01	1	2	1	3	6	2	\N	\N	1	0	0	1	2	job	{3,28800000}
4	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	\N	\N	3600	86400	2026-03-01	1	1	2	3	5	2	\N	\N	1	0	1	\N	\N	job	\N
5	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	\N	\N	3600	86400	2026-03-01	1	1	2	3	7	2	\N	\N	1	0	0	\N	\N	job	\N
7	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	64800000	\N	3600	86400	2026-03-01	1	1	2	3	4	2	1800000	\N	1	0	0	1	\N	job	\N
8	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	36000000	\N	3600	86400	2026-03-01	2	1	2	3	3	2	\N	\N	1	0	2	1	\N	job	\N
9	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	720000000	\N	3600	86400	2026-03-01	2	1	2	1	1	2	\N	\N	1	0	0	1	\N	job	\N
6	\N	1772362740	\N	1772362800	1772366400	\N	\N	\N	21600000	\N	3600	86400	2026-03-01	2	3	2	2	2	2	\N	\N	1	0	0	1	\N	\N	\N
\.

COPY public.sessions (digest, is_open, token, user_id, expires_at) FROM stdin;
\.

COPY public.shapes (id, key) FROM stdin;
1	COMPLETED110010485760
2	COMPLETED1310485760
3	COMPLETED1510485760
4	COMPLETED1910485760
5	COMPLETEDgres/gpu:b200=11110485761
6	COMPLETEDgres/gpu:h100=21183886082
7	NODE_FAIL1110485760
8	COMPLETED1610485760
9	COMPLETED11000
10	COMPLETED140
11	REQUEUED140
\.

COPY public.tariffs (id, text, created_at) FROM stdin;
1	resource cpu "CPU hours"\nresource gpu "GPU hours"\nresource mem "GiB hours"\nlet rate = {"h100": 2}\nfree when state == "NODE_FAIL"\ncharge cpu = cpus * hours\ncharge gpu = gpu_sum(rate) * hours\ncharge mem = mem_gib * hours when partition == "big"\n	2027-01-02 09:20:37.284972+00
2	resource cpu "CPU hours"\nresource gpu "GPU hours"\nresource mem "GiB hours"\nlet rate = {"h100": 2}\nfree when state == "NODE_FAIL"\ncharge cpu = 2 * cpus * hours\ncharge gpu = gpu_sum(rate) * hours\ncharge mem = mem_gib * hours when partition == "big"\n	2027-01-02 09:20:37.463814+00
\.

COPY public.tasks (id, cluster, kind, parameters, token_id, user_id, state, is_cancel_asked, done, total, checkpoint, result, error, created_at, finished_at) FROM stdin;
1	1	reprice	{"to": "2026-06-01", "from": "2026-01-01", "entry": 13, "tariff": 2, "cluster": "rig"}	1	\N	done	f	7	7	\N	{"held": 1, "runs": 7, "changed": 5, "skipped": 0}	\N	2027-01-02 09:20:37.463814+00	2027-01-02 09:20:37.554325+00
\.

COPY public.tokens (id, digest, name, role, user_id, cluster, accounts, patterns, created_at, expires_at, revoked_at, last_used_at) FROM stdin;
1	744c371527a526570ecf693ee7c0d7a5ac484ec6d70f70efeeca8c4db4d8f3e7	admin	admin	\N	\N	\N	\N	2027-01-02 09:20:37.289778+00	\N	\N	2027-01-02 09:20:37.327693+00
\.

COPY public.transfers (entry, source, received, day, amount) FROM stdin;
9	3	6	2027-01-02	36000000
\.

COPY public.uids (cluster, uid, name, looked_up_at, asked_at, used_at) FROM stdin;
\.

COPY public.usage_days (account, day, user_id, class, runs, cluster, resource, charged, refunded) FROM stdin;
1	2026-12-31	1	2	0	1	1	6480000000	0
1	2027-01-01	1	2	1	1	1	3240000000	0
1	2026-03-01	2	1	1	1	2	14400000	0
1	2026-03-01	2	1	1	1	3	28800000	0
4	2025-03-03	4	4	2	2	1	28800000	0
1	2026-05-04	0	0	0	0	1	45000000	0
1	2026-03-01	1	2	1	1	1	64800000	32400000
1	2026-03-01	2	1	1	1	1	7200000	0
2	2026-03-01	1	2	2	1	1	756000000	0
2	2026-03-01	3	2	1	1	1	21600000	0
\.

COPY public.used_credentials (digest, at) FROM stdin;
\.

COPY public.users (id, name, email, erased_digest, erased_at) FROM stdin;
1	ada	\N	\N	\N
2	bob	\N	\N	\N
4	u1@far	\N	\N	\N
3	(erased 3)	\N	\\x75c286cdee17c463449d8ce8d55853645be1c05ea8e38b8efc94418ee340403d	2027-01-02 09:20:37.651308+00
\.

SELECT pg_catalog.setval('public.accounts_id_seq', 4, true);

SELECT pg_catalog.setval('public.classes_id_seq', 4, true);

SELECT pg_catalog.setval('public.clusters_id_seq', 2, true);

SELECT pg_catalog.setval('public.entries_id_seq', 17, true);

SELECT pg_catalog.setval('public.events_id_seq', 1, false);

SELECT pg_catalog.setval('public.grants_id_seq', 6, true);

SELECT pg_catalog.setval('public.owners_id_seq', 4, true);

SELECT pg_catalog.setval('public.resources_id_seq', 3, true);

SELECT pg_catalog.setval('public.run_history_step_seq', 9, true);

SELECT pg_catalog.setval('public.shapes_id_seq', 11, true);

SELECT pg_catalog.setval('public.tariffs_id_seq', 2, true);

SELECT pg_catalog.setval('public.tasks_id_seq', 1, true);

SELECT pg_catalog.setval('public.tokens_id_seq', 1, true);

SELECT pg_catalog.setval('public.users_id_seq', 4, true);

ALTER TABLE ONLY public.account_names
    ADD CONSTRAINT account_names_pkey PRIMARY KEY (folded);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_pkey PRIMARY KEY (user_id, cluster, slurm_account, account);

ALTER TABLE ONLY public.changed_runs
    ADD CONSTRAINT changed_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.classes
    ADD CONSTRAINT classes_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.classes
    ADD CONSTRAINT classes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.cluster_alerts
    ADD CONSTRAINT cluster_alerts_pkey PRIMARY KEY (cluster, kind, mark);

ALTER TABLE ONLY public.cluster_days
    ADD CONSTRAINT cluster_days_pkey PRIMARY KEY (day, cluster, class, resource);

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

ALTER TABLE ONLY public.grant_revisions
    ADD CONSTRAINT grant_revisions_entry_key UNIQUE (entry);

ALTER TABLE ONLY public.grant_revisions
    ADD CONSTRAINT grant_revisions_pkey PRIMARY KEY (id, revision);

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.held_runs
    ADD CONSTRAINT held_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (is_only_row);

ALTER TABLE ONLY public.manual_charges
    ADD CONSTRAINT manual_charges_pkey PRIMARY KEY (entry);

ALTER TABLE ONLY public.member_caps
    ADD CONSTRAINT member_caps_pkey PRIMARY KEY (account, user_id, resource);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (account, user_id, cluster);

ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.open_runs
    ADD CONSTRAINT open_runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.openings
    ADD CONSTRAINT openings_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (event, address);

ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.pool_alerts
    ADD CONSTRAINT pool_alerts_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.pool_days
    ADD CONSTRAINT pool_days_pkey PRIMARY KEY (account, resource, day);

ALTER TABLE ONLY public.pool_months
    ADD CONSTRAINT pool_months_pkey PRIMARY KEY (account, resource, day);

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (account, resource);

ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_name_key UNIQUE (name);

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.run_history
    ADD CONSTRAINT run_history_pkey PRIMARY KEY (cluster, job, key_time, entry);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (cluster, job, key_time);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY public.shapes
    ADD CONSTRAINT shapes_key_excl EXCLUDE USING hash (key WITH =);

ALTER TABLE ONLY public.shapes
    ADD CONSTRAINT shapes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tariffs
    ADD CONSTRAINT tariffs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tariffs
    ADD CONSTRAINT tariffs_text_excl EXCLUDE USING hash (text WITH =);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);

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
    ADD CONSTRAINT usage_days_pkey PRIMARY KEY (account, day, user_id, class, cluster, resource);

ALTER TABLE ONLY public.used_credentials
    ADD CONSTRAINT used_credentials_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_name_key UNIQUE (name);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

CREATE INDEX accounts_merged_into_idx ON public.accounts USING btree (merged_into) WHERE (merged_into IS NOT NULL);

CREATE INDEX entries_account_id_idx ON public.entries USING btree (account, id);

CREATE UNIQUE INDEX entries_undone_once ON public.entries USING btree (undoes) WHERE (undoes IS NOT NULL);

CREATE INDEX events_account_id_idx ON public.events USING btree (account, id);

CREATE INDEX grant_revisions_part_of_idx ON public.grant_revisions USING btree (part_of) WHERE (part_of IS NOT NULL);

CREATE INDEX grants_account_resource_idx ON public.grants USING btree (account, resource);

CREATE UNIQUE INDEX grants_by_reference ON public.grants USING btree (reference) WHERE ((reference IS NOT NULL) AND (NOT is_revoked));

CREATE INDEX held_runs_account_idx ON public.held_runs USING btree (account);

CREATE INDEX members_user_id_idx ON public.members USING btree (user_id);

CREATE INDEX open_runs_account_idx ON public.open_runs USING btree (account);

CREATE INDEX open_runs_user_id_idx ON public.open_runs USING btree (user_id);

CREATE INDEX outbox_expr_due_at_event_idx ON public.outbox USING btree (((address = ''::text)), due_at, event);

CREATE INDEX run_history_entry_cluster_job_key_time_idx ON public.run_history USING btree (entry, cluster, job, key_time);

CREATE INDEX runs_by_account ON public.runs USING btree (account, last_day);

CREATE INDEX runs_by_day ON public.runs USING btree (last_day);

CREATE INDEX runs_by_other_job ON public.runs USING btree (cluster, other_job DESC) WHERE (other_job IS NOT NULL);

CREATE INDEX runs_by_user ON public.runs USING btree (user_id, last_day);

CREATE INDEX runs_with_half_id ON public.runs USING btree (cluster, ((((key_time % (900)::bigint) * 2) + ((job < 0))::integer)), key_time) WHERE (((marks)::integer & 8) <> 0);

CREATE INDEX sessions_expires_at_idx ON public.sessions USING btree (expires_at);

CREATE INDEX tasks_cluster_id_idx ON public.tasks USING btree (cluster, id) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));

CREATE INDEX transfers_source_idx ON public.transfers USING btree (source);

CREATE INDEX usage_days_by_user ON public.usage_days USING btree (user_id, public.period_of('quarter'::text, day));

CREATE INDEX usage_days_of_no_job ON public.usage_days USING btree (day) WHERE (cluster = 0);

CREATE INDEX used_credentials_at_idx ON public.used_credentials USING btree (at);

CREATE INDEX users_erased_at_idx ON public.users USING btree (erased_at) WHERE (erased_at IS NOT NULL);

CREATE TRIGGER entries_are_final BEFORE DELETE OR UPDATE OR TRUNCATE ON public.entries FOR EACH STATEMENT WHEN ((current_setting('allot.erasing'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION public.refuse_change();

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(id);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.associations
    ADD CONSTRAINT associations_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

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

ALTER TABLE ONLY public.member_caps
    ADD CONSTRAINT member_caps_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(id);

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_event_fkey FOREIGN KEY (event) REFERENCES public.events(id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_token_fkey FOREIGN KEY (token) REFERENCES public.tokens(id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);

ALTER TABLE ONLY public.uids
    ADD CONSTRAINT uids_cluster_fkey FOREIGN KEY (cluster) REFERENCES public.clusters(id);


-- Each check gives up to $1 differences as (subject, stored, expected, how many there are in all). Where
-- the subject is a run, its key's three columns replace it.
-- The journal keeps amounts to six places, which is within 2 of the ledger's 1/3,600,000ths.

-- name: start_audit
DROP TABLE IF EXISTS pg_temp.recounted;
CREATE TEMPORARY TABLE recounted (LIKE usage_days INCLUDING DEFAULTS);
-- With enough places to distinguish any two amounts.
CREATE OR REPLACE FUNCTION pg_temp.units(amount numeric) RETURNS numeric LANGUAGE sql
    RETURN trim_scale(round(amount::numeric(60, 8) / 3600000, 7));
CREATE OR REPLACE FUNCTION pg_temp.total_text(charged numeric, refunded numeric, runs bigint) RETURNS text LANGUAGE sql
    RETURN format('%s charged, %s refunded, %s runs', pg_temp.units(coalesce(charged, 0)),
                  pg_temp.units(coalesce(refunded, 0)), coalesce(runs, 0));
CREATE OR REPLACE FUNCTION pg_temp.activity_text(sums numeric[]) RETURNS text LANGUAGE sql
    RETURN coalesce((SELECT string_agg(', ' || name || ' ' || sum, '')
                     FROM unnest(ARRAY[EACH_SUM('#')], sums) s (name, sum) WHERE sum <> 0), '');
CREATE OR REPLACE FUNCTION pg_temp.pool_text(account integer, resource integer) RETURNS text LANGUAGE sql
    RETURN coalesce((SELECT name FROM accounts WHERE id = account), '?') || '/'
        || coalesce((SELECT name FROM resources WHERE id = resource), '?');
CREATE OR REPLACE FUNCTION pg_temp.grant_text(account integer, resource integer, starts date, ends date,
    carry_debt boolean, months integer, carry integer, borrow integer, is_equal boolean, is_revoked boolean)
    RETURNS text LANGUAGE sql
    RETURN concat(' to ', pg_temp.pool_text(account, resource), ' from ', starts, ' through ' || ends::text,
                  CASE WHEN carry_debt THEN ', carrying debt' END,
                  CASE WHEN months > 0 THEN format(', every %s months, carry %s, borrow %s', months, carry, borrow) END,
                  CASE WHEN is_equal THEN ', split equally' END, CASE WHEN is_revoked THEN ', revoked' END);

-- name: end_audit
DROP TABLE IF EXISTS pg_temp.recounted;

-- name: recount replan
INSERT INTO recounted (account, resource, day, user_id, partition_qos, cluster, kind, runs, charged, refunded, EACH_SUM(#))
SELECT * FROM (
    SELECT unnest($1::integer[]) AS account, unnest($2::smallint[]) AS resource, date '1970-01-01' + unnest($3::integer[]) AS day,
        unnest($4::integer[]) AS user_id, unnest($5::integer[]) AS partition_qos, unnest($6::smallint[]) AS cluster,
        unnest($7::smallint[]) AS kind, unnest($8::integer[]) AS runs, unnest($9::numeric[]) AS charged,
        unnest($10::numeric[]) AS refunded, EACH_SUM(unnest($11::bigint[]) AS #)) c
WHERE day >= (SELECT runs_from FROM ledger);

-- name: recount_deleted_runs replan
-- Their runs are gone, so the other totals of those days are checked against these.
INSERT INTO recounted SELECT * FROM usage_days WHERE cluster <> 0 AND day < (SELECT runs_from FROM ledger)
  AND (SELECT runs_from > '1970-01-01' FROM ledger);

-- name: recount_manual_charges replan
INSERT INTO recounted (account, resource, day, user_id, partition_qos, cluster, runs, charged, refunded)
SELECT account, resource, day, user_id, 0, 0, 0, amount, 0 FROM manual_charge_days;

-- name: EXPECTED_SUMS part
sum(runs) AS runs, sum(charged) AS charged, sum(refunded) AS refunded, EACH_SUM(nullif(sum(#), 0)::bigint AS #)

-- name: BOTH_TOTALS part
pg_temp.total_text(s.charged, s.refunded, s.runs) || pg_temp.activity_text(ARRAY[EACH_SUM(s.#)]) AS stored,
pg_temp.total_text(e.charged, e.refunded, e.runs) || pg_temp.activity_text(ARRAY[EACH_SUM(e.#)]) AS expected

-- name: TOTALS_DIFFER part
(s.runs, s.charged, s.refunded, EACH_SUM(s.#)) IS DISTINCT FROM (e.runs, e.charged, e.refunded, EACH_SUM(e.#))

-- name: audit_usage_days replan
WITH expected AS (
    SELECT account, day, user_id, partition_qos, cluster, resource, kind, EXPECTED_SUMS
    FROM recounted GROUP BY 1, 2, 3, 4, 5, 6, 7
), wrong AS MATERIALIZED (
    SELECT account, day, user_id, partition_qos, cluster, resource, BOTH_TOTALS
    FROM usage_days s FULL JOIN expected e USING (account, day, user_id, partition_qos, cluster, resource, kind)
    WHERE TOTALS_DIFFER
)
SELECT concat(pg_temp.pool_text(w.account, w.resource), ' on ', day, ', user ' || u.name, ', cluster ' || c.name,
              ', partition ' || k.partition, ', QOS ' || k.qos), stored, expected, count(*) OVER ()
FROM wrong w LEFT JOIN users u ON u.id = user_id LEFT JOIN clusters c ON c.id = cluster
LEFT JOIN partition_qos k ON k.id = partition_qos WHERE stored <> expected ORDER BY account, day LIMIT $1::integer;

-- name: audit_pool_totals replan
WITH days AS (
    SELECT account, resource, day, sum(runs) AS runs, sum(charged) AS charged, sum(refunded) AS refunded
    FROM recounted WHERE resource <> 0 GROUP BY 1, 2, 3
), expected AS (
    SELECT false AS is_month, * FROM days
    UNION ALL SELECT true, account, resource, period_of('month', day), sum(runs), sum(charged), sum(refunded)
              FROM days GROUP BY 2, 3, 4
)
SELECT concat(pg_temp.pool_text(account, resource), CASE WHEN is_month THEN ' in the month from ' ELSE ' on ' END, day),
    pg_temp.total_text(s.charged, s.refunded, s.runs), pg_temp.total_text(e.charged, e.refunded, e.runs::bigint),
    count(*) OVER ()
FROM (SELECT false AS is_month, * FROM pool_days UNION ALL SELECT true, * FROM pool_months) s
FULL JOIN expected e USING (is_month, account, resource, day)
WHERE (s.runs, s.charged, s.refunded) IS DISTINCT FROM (e.runs, e.charged, e.refunded)
  AND pg_temp.total_text(s.charged, s.refunded, s.runs) <> pg_temp.total_text(e.charged, e.refunded, e.runs::bigint)
ORDER BY is_month, account, day LIMIT $1::integer;

-- name: audit_cluster_days replan
WITH expected AS (
    SELECT day, cluster, partition_qos, resource, kind, EXPECTED_SUMS FROM recounted WHERE cluster <> 0 GROUP BY 1, 2, 3, 4, 5
), wrong AS MATERIALIZED (
    SELECT day, cluster, partition_qos, resource, BOTH_TOTALS
    FROM cluster_days s FULL JOIN expected e USING (day, cluster, partition_qos, resource, kind) WHERE TOTALS_DIFFER
)
SELECT concat(coalesce(r.name, 'no charge'), ' on ', day, ', cluster ' || c.name, ', partition ' || k.partition,
              ', QOS ' || k.qos), stored, expected, count(*) OVER ()
FROM wrong LEFT JOIN resources r ON r.id = resource LEFT JOIN clusters c ON c.id = cluster
LEFT JOIN partition_qos k ON k.id = partition_qos
WHERE stored <> expected ORDER BY day LIMIT $1::integer;

-- name: audit_activity_months replan
WITH expected AS (
    SELECT account, period_of('month', day) AS day, cluster, sum(runs) AS runs, EACH_SUM(nullif(sum(#), 0)::bigint AS #)
    FROM recounted WHERE kind_role(kind) = 1 GROUP BY 1, 2, 3
)
SELECT concat(coalesce(a.name, 'no account'), ' in the month from ', day, ', cluster ' || c.name),
    coalesce(s.runs, 0) || ' runs' || pg_temp.activity_text(ARRAY[EACH_SUM(s.#)]),
    coalesce(e.runs, 0) || ' runs' || pg_temp.activity_text(ARRAY[EACH_SUM(e.#)]), count(*) OVER ()
FROM activity_months s FULL JOIN expected e USING (account, day, cluster)
LEFT JOIN accounts a ON a.id = account LEFT JOIN clusters c ON c.id = cluster
WHERE (coalesce(s.runs, 0), EACH_SUM(s.#)) IS DISTINCT FROM (coalesce(e.runs, 0), EACH_SUM(e.#))
ORDER BY account, day LIMIT $1::integer;

-- name: audit_pools replan
SELECT pg_temp.pool_text(account, resource), 'no pool', 'a pool, since it has usage or a grant', count(*) OVER ()
FROM (SELECT account, resource FROM pool_days UNION SELECT account, resource FROM grants WHERE NOT is_revoked
      UNION SELECT account, resource FROM openings EXCEPT SELECT account, resource FROM pools) missing
LIMIT $1::integer;

-- name: audit_refunds replan
WITH expected AS (
    SELECT cluster, job, key_time, least(sum(share), 3600000) AS share FROM standing_corrections
    WHERE kind = 'refund' GROUP BY 1, 2, 3
)
SELECT cluster, job, key_time, 'a share of ' || pg_temp.units(coalesce(r.refund_share, 0)),
    'a share of ' || pg_temp.units(coalesce(e.share, 0)), count(*) OVER ()
FROM runs r LEFT JOIN expected e USING (cluster, job, key_time)
WHERE coalesce(r.refund_share, 0) <> coalesce(e.share, 0) LIMIT $1::integer;

-- name: audit_moves replan
-- A run that is marked as moved has a history, whether a move or another entry chose its account.
WITH expected AS (
    SELECT DISTINCT ON (cluster, job, key_time) cluster, job, key_time, account FROM standing_corrections
    WHERE kind = 'move' ORDER BY cluster, job, key_time, step DESC
)
SELECT cluster, job, key_time,
    CASE WHEN r.marks & MARK_MOVED = 0 THEN 'not moved'
         ELSE concat('moved to ', (SELECT name FROM accounts WHERE id = r.account)) END,
    coalesce('moved to ' || (SELECT name FROM accounts WHERE id = account_after_merges(e.account)), 'not moved'),
    count(*) OVER ()
FROM runs r LEFT JOIN expected e USING (cluster, job, key_time)
WHERE CASE
    WHEN e.account IS NOT NULL THEN r.marks & MARK_MOVED = 0 OR (r.account IS DISTINCT FROM e.account
                                                        AND r.account IS DISTINCT FROM account_after_merges(e.account))
    WHEN r.marks & MARK_MOVED <> 0 THEN NOT EXISTS (
        SELECT FROM standing_corrections s WHERE s.kind NOT IN ('refund', 'reprice')
                                           AND (s.cluster, s.job, s.key_time) = (r.cluster, r.job, r.key_time))
    END
LIMIT $1::integer;

-- name: audit_held_runs replan
SELECT cluster, job, key_time, CASE WHEN h.job IS NULL THEN 'not listed as held'
        ELSE concat('listed as held', ' for ' || (SELECT name FROM accounts WHERE id = h.account)) END,
    CASE WHEN r.job IS NULL THEN 'not listed as held'
        ELSE concat('listed as held', ' for ' || (SELECT name FROM accounts WHERE id = r.account)) END, count(*) OVER ()
FROM held_runs h FULL JOIN (SELECT cluster, job, key_time, account FROM runs WHERE marks & MARK_HELD <> 0) r
    USING (cluster, job, key_time)
WHERE r.job IS NULL OR h.job IS NULL OR h.account IS DISTINCT FROM r.account
LIMIT $1::integer;

-- name: audit_run_counts replan
SELECT 'cluster ' || name, c.runs || ' runs', coalesce(r.runs, 0) || ' runs', count(*) OVER ()
FROM clusters c LEFT JOIN (SELECT cluster, count(*) AS runs FROM runs GROUP BY 1) r ON r.cluster = c.id
WHERE c.runs <> coalesce(r.runs, 0) LIMIT $1::integer;

-- name: audit_grants replan
WITH journalled AS (
    SELECT DISTINCT ON (1) (detail ->> 'grant')::bigint AS id, id AS entry, account, resource, detail FROM entries
    WHERE detail ? 'grant' AND detail ? 'revoked' ORDER BY 1, 2 DESC
), compared AS (
    SELECT id, g.amount, (detail ->> 'amount')::numeric * 3600000 AS journalled_amount,
        pg_temp.grant_text(g.account, g.resource, g.starts, g.ends, g.carry_debt, g.slice_months, g.slice_carry,
                   g.slice_borrow, g.has_equal_slices, g.is_revoked) AS stored,
        pg_temp.grant_text(account_after_merges(e.account), e.resource, (detail ->> 'starts')::date, (detail ->> 'ends')::date,
                   (detail ->> 'carry_debt')::boolean,
                   CASE detail #>> '{slices,every}' WHEN 'month' THEN 1 WHEN 'quarter' THEN 3 ELSE 0 END,
                   (detail #>> '{slices,carry}')::integer, (detail #>> '{slices,borrow}')::integer,
                   detail #>> '{slices,split}' = 'equal', (detail ->> 'revoked')::boolean) AS expected
    FROM grants g FULL JOIN journalled e USING (id)
)
SELECT 'grant ' || id, coalesce(pg_temp.units(amount) || stored, 'nothing'),
    coalesce(pg_temp.units(journalled_amount) || expected, 'nothing'), count(*) OVER ()
FROM compared WHERE (stored = expected AND abs(amount - journalled_amount) < 2) IS NOT TRUE
ORDER BY id LIMIT $1::integer;

-- name: audit_manual_charges replan
WITH journalled AS (
    SELECT id AS entry, account_after_merges(account) AS account, resource, (detail ->> 'on')::date AS day,
        coalesce(detail ->> 'to', detail ->> 'on')::date AS last_day, (detail ->> 'amount')::numeric * 3600000 AS amount
    FROM entries e WHERE kind = 'charge' AND NOT EXISTS (SELECT FROM entries u WHERE u.undoes = e.id)
)
SELECT 'entry ' || entry,
    coalesce(pg_temp.units(s.amount) || ' of ' || pg_temp.pool_text(s.account, s.resource) || ' on ' || s.day
             || coalesce(' to ' || nullif(s.last_day, s.day), ''), 'nothing'),
    coalesce(pg_temp.units(e.amount) || ' of ' || pg_temp.pool_text(e.account, e.resource) || ' on ' || e.day
             || coalesce(' to ' || nullif(e.last_day, e.day), ''), 'nothing'),
    count(*) OVER ()
FROM manual_charges s FULL JOIN journalled e USING (entry)
WHERE ((s.account, s.resource, s.day, s.last_day) = (e.account, e.resource, e.day, e.last_day)
       AND abs(s.amount - e.amount) < 2) IS NOT TRUE
ORDER BY entry LIMIT $1::integer;

-- name: audit_openings replan
WITH journalled AS (
    SELECT DISTINCT ON (1, 2) account_after_merges(account) AS account, resource, (detail ->> 'through')::date AS through,
        (detail ->> 'amount')::numeric * 3600000 AS amount
    FROM entries e WHERE kind = 'opening' AND NOT EXISTS (SELECT FROM entries u WHERE u.undoes = e.id)
    ORDER BY 1, 2, id DESC
)
SELECT pg_temp.pool_text(account, resource), coalesce(pg_temp.units(s.amount) || ' through ' || s.through, 'nothing'),
    coalesce(pg_temp.units(e.amount) || ' through ' || e.through, 'nothing'), count(*) OVER ()
FROM openings s FULL JOIN journalled e USING (account, resource)
WHERE (s.through = e.through AND abs(s.amount - e.amount) < 2) IS NOT TRUE
LIMIT $1::integer;

-- name: clusters_with_same_runs replan
-- One sort takes about half the time of a self-join.
SELECT DISTINCT cluster, other, (SELECT name FROM clusters WHERE id = other) AS other_name
FROM (SELECT cluster, lag(cluster) OVER (PARTITION BY key_time, job, start_at, end_at ORDER BY cluster) AS other FROM runs
      WHERE resource_1 IS NOT NULL AND coalesce(refund_share, 0) < 3600000 AND (SELECT count(*) FROM clusters) > 1) paid
WHERE other IS NOT NULL ORDER BY 1, 2;

-- name: accounts_with_openings
SELECT id, version, (SELECT max(through) FROM openings) AS last_through FROM accounts
WHERE id IN (SELECT account FROM openings) ORDER BY name;

-- name: registered_clusters
SELECT id, name, slurm_name, realm, runs + deleted_runs AS runs FROM clusters ORDER BY id;

-- name: register_cluster
WITH declared (name, slurm_name, source, realm, timezone, until, stall_seconds) AS (
    SELECT $2::text, $3::text, $4::text, $5::text, coalesce($6::text, timezone), $7::date, $9::integer FROM ledger
), known AS (
    UPDATE clusters SET (name, slurm_name, source, realm, timezone, until, stall_seconds) = (SELECT * FROM declared),
        is_configured = true
    WHERE id = $1::smallint RETURNING id
), made AS (
    INSERT INTO clusters (id, name, slurm_name, source, realm, timezone, until, stall_seconds) OVERRIDING SYSTEM VALUE
    SELECT coalesce($8::smallint, nextval('clusters_id_seq')), * FROM declared
    WHERE $1::smallint = 0 RETURNING id
)
SELECT id FROM known UNION ALL SELECT id FROM made;

-- name: set_activity_settings
UPDATE clusters SET (co2_grams_per_kwh, pue, partition_owners) = ($2::float8, coalesce($3::float8, 1), $4::jsonb)
WHERE id = $1::smallint;

-- name: free_cluster_name
UPDATE clusters SET name = name || '~' || id WHERE id = $1::smallint;

-- name: drop_cluster
-- Gives the accounts for which it had reserved hours.
WITH gone AS (
    UPDATE clusters SET is_configured = false, resources = '{}', last_error = NULL, tariff_error = NULL WHERE id = $1::smallint
), no_alerts AS (
    DELETE FROM cluster_alerts WHERE cluster = $1 AND kind = 'cluster_stalled'
), no_jobs AS (
    DELETE FROM open_runs WHERE cluster = $1 RETURNING account
)
SELECT DISTINCT account FROM no_jobs WHERE account IS NOT NULL;

-- name: pass_cluster_ids
SELECT setval('clusters_id_seq', max(id)) FROM clusters;

-- name: get_cluster
SELECT id, tariff, has_default_prices, is_configured, name, slurm_name, source, realm, c.timezone,
    activity_from - date '1970-01-01' AS activity_from, runs_from - date '1970-01-01' AS runs_from
FROM clusters c, ledger WHERE id = $1::smallint OR name = $2::text;

-- name: keep_tariff
INSERT INTO tariffs (text) SELECT $1::text WHERE NOT EXISTS (SELECT FROM tariffs WHERE text = $1::text)
ON CONFLICT DO NOTHING;

-- name: find_tariff
SELECT id FROM tariffs WHERE text = $1::text;

-- name: tariff_text
SELECT text FROM tariffs WHERE id = $1::integer;

-- name: set_cluster_tariff
-- The default tariff's units give way to any site's.
WITH units AS (
    UPDATE resources r SET unit = d.unit FROM unnest($3::smallint[], $4::text[]) d (id, unit)
    WHERE r.id = d.id AND r.unit IS DISTINCT FROM d.unit AND (r.unit IS NULL OR $2::integer <> 0) RETURNING r.id
), outdated AS (
    UPDATE accounts SET version = version + 1
    WHERE id IN (SELECT id FROM accounts WHERE id IN (SELECT account FROM pools WHERE resource IN (TABLE units))
                 ORDER BY id FOR NO KEY UPDATE)
)
UPDATE clusters SET tariff = $2::integer, resources = $3::smallint[], tariff_error = NULL WHERE id = $1::smallint;

-- name: set_tariff_error
UPDATE clusters SET tariff_error = $2::text WHERE id = $1::smallint;

-- name: count_cluster_runs
UPDATE clusters SET runs = runs + $2::bigint, has_default_prices = has_default_prices OR tariff = 0
WHERE id = $1::smallint;

-- name: clear_default_prices
UPDATE clusters SET has_default_prices = false WHERE id = $1::smallint AND tariff <> 0;

-- name: cluster_names
SELECT name, slurm_name FROM clusters;

-- name: measure_clusters
-- The columns after the name follow cluster_gauges in api/routes/metrics.c. A null gives no sample.
SELECT c.name,
    CASE WHEN complete_through IS NOT NULL AND coalesce(until >= $1::date, true)
         THEN greatest(date_part('epoch', now() - complete_through), 0)::bigint END,
    (c.last_error IS NOT NULL)::integer,
    (SELECT count(*) FROM jsonb_object_keys(coalesce(status -> 'failing_duties', '{}'))),
    (SELECT (e.last_error IS NOT NULL)::integer FROM enforcement e WHERE cluster = c.id AND mode <> 'off'),
    (tariff_error IS NOT NULL)::integer,
    runs,
    (SELECT count(*) FROM held_runs WHERE cluster = c.id),
    (SELECT count(*) FROM changed_runs WHERE cluster = c.id AND marks & MARK_DISMISSED = 0)
FROM clusters c WHERE is_configured ORDER BY c.name;

-- name: charged_resources
SELECT c.name, r.name FROM clusters c JOIN resources r ON r.id = ANY(c.resources) ORDER BY 1, 2;

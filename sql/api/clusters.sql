-- name: list_clusters replan
-- $1 says whether the caller may see what concerns the whole centre.
SELECT c.name AS cluster, c.source, c.realm, c.timezone, c.until, c.is_configured,
    to_jsonb(ARRAY(SELECT name FROM resources WHERE id = ANY(c.resources) ORDER BY name)) AS resources,
    c.complete_from, c.complete_through,
    CASE WHEN $1::boolean THEN c.runs END AS runs,
    CASE WHEN $1 THEN (SELECT count(*) FROM held_runs WHERE cluster = c.id) END AS held,
    CASE WHEN $1 THEN (SELECT count(*) FROM changed_runs WHERE cluster = c.id AND marks & MARK_DISMISSED = 0)
    END AS changed,
    CASE WHEN $1 THEN c.last_error END AS last_error,
    CASE WHEN $1 THEN c.status END AS status,
    CASE WHEN $1 THEN to_jsonb(array_remove(
        ARRAY[c.last_error, 'the last reload kept the old tariff: ' || c.tariff_error,
              (SELECT 'enforcement: ' || problem FROM enforcement_problems WHERE cluster = c.id)]
        || ARRAY(SELECT key || ': ' || value FROM jsonb_each_text(c.status -> 'failing_duties') WHERE c.is_configured),
        NULL)) END AS problems,
    c.name AS _key
FROM clusters c
WHERE (c.is_configured OR c.runs > 0 OR c.id IN (SELECT cluster FROM enforced_limits))
  AND ($2::text IS NULL OR c.name > $2) AND ($4::text IS NULL OR c.name = $4)
ORDER BY c.name LIMIT $3::integer;

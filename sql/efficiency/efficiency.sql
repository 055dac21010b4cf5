-- name: cluster_facts
SELECT (SELECT realm IS NOT NULL FROM clusters WHERE id = $1::smallint) AS has_realm,
    (SELECT facts FROM cluster_rules WHERE id = $1) AS facts;

-- name: open_runs_to_price replan
-- $1 is the caller's scope; with $2 it must cover each person's work. With job names in $10, it gives all their runs.
-- Otherwise it gives those that have a measurement.
DECLARE runs_to_price NO SCROLL CURSOR FOR
SELECT * FROM runs
WHERE last_day BETWEEN $3::date AND $4::date
  AND marks & (MARK_HELD | MARK_DISMISSED | MARK_TWIN) = 0
  AND CASE WHEN $2::boolean THEN sees_work($1::scope, account, user_id) ELSE sees_account($1, account) END
  AND ($5::text IS NULL OR account = (SELECT account FROM account_names WHERE folded = $5))
  AND ($6::text IS NULL OR EXISTS (
       SELECT
       FROM subtree_days((SELECT account FROM account_names WHERE folded = $6 AND sees_account($1, account))) s
       WHERE s.account = runs.account AND last_day BETWEEN s.starts AND s.ends))
  AND ($7::text IS NULL OR user_id = (SELECT id FROM users WHERE name = $7))
  AND ($8::text IS NULL OR cluster = (SELECT id FROM clusters WHERE name = $8))
  AND ($9::text IS NULL OR partition_qos = ANY(ARRAY(SELECT id FROM partition_qos WHERE partition = $9)))
  AND CASE WHEN cardinality($10::text[]) > 0 THEN name = ANY($10) AND user_id = ANY($11::integer[])
           ELSE cpu_used_s IS NOT NULL OR mem_peak_kib IS NOT NULL OR gpu_used_s IS NOT NULL END;

-- name: plan_for_all_runs
SELECT set_config('cursor_tuple_fraction', '1', true);

-- name: next_runs_to_price replan
FETCH 5000 FROM runs_to_price;

-- name: close_runs_to_price replan
CLOSE runs_to_price;

-- name: names_of_groups
SELECT (SELECT name FROM accounts WHERE id = account) AS account, (SELECT name FROM users WHERE id = user_id) AS user,
    (SELECT name FROM clusters WHERE id = cluster) AS cluster
FROM unnest($1::integer[], $2::integer[], $3::smallint[]) WITH ORDINALITY g (account, user_id, cluster, place)
ORDER BY place;

-- name: resource_units
SELECT coalesce(jsonb_object_agg(name, coalesce(unit, name)), '{}') FROM resources;

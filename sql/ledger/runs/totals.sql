-- name: ADD_SUMS part
EACH_SUM(# = nullif(coalesce(t.# + excluded.#, t.#, excluded.#), 0))

-- name: add_totals
-- Changes that cancel out, as those of a merge do for the cluster, must lock no row.
-- In FROM, unnest would first copy each array into a table of its own.
WITH changes AS (
    SELECT unnest($1::integer[]) AS account, unnest($2::smallint[]) AS resource, date '1970-01-01' + unnest($3::integer[]) AS day,
        unnest($4::integer[]) AS user_id, unnest($5::integer[]) AS partition_qos, unnest($6::smallint[]) AS cluster,
        unnest($7::smallint[]) AS kind, unnest($8::integer[]) AS runs, unnest($9::numeric[]) AS charged,
        unnest($10::numeric[]) AS refunded, EACH_SUM(unnest($11::bigint[]) AS #)
), pool_changes AS (
    SELECT account, resource, day, sum(runs) AS runs, sum(charged) AS charged, sum(refunded) AS refunded
    FROM changes WHERE resource <> 0 GROUP BY 1, 2, 3 HAVING (sum(runs), sum(charged), sum(refunded)) <> (0, 0, 0)
), per_month AS (
    INSERT INTO pool_months AS t (account, resource, day, runs, charged, refunded)
    SELECT account, resource, period_of('month', day), sum(runs), sum(charged), sum(refunded) FROM pool_changes GROUP BY 1, 2, 3
    ON CONFLICT (account, resource, day) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded
    RETURNING account, resource, xmax = 0 AS is_new
), new_pools AS (
    INSERT INTO pools SELECT account, resource FROM per_month WHERE is_new ON CONFLICT DO NOTHING
), per_pool AS (
    INSERT INTO pool_days AS t (account, resource, day, runs, charged, refunded)
    TABLE pool_changes
    ON CONFLICT (account, resource, day) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded
), per_parent AS (
    -- Summed by parent first, so that the work does not grow with the depth of the tree.
    SELECT l.above AS account, c.resource, c.day, sum(c.charged - c.refunded) AS used,
        coalesce(sum(c.charged - c.refunded) FILTER (WHERE c.day <= l.through), 0) AS replaced
    FROM pool_changes c, LATERAL (
        SELECT above, (SELECT through FROM openings o WHERE (o.account, o.resource) = (c.account, c.resource))
        FROM branch_links WHERE (below, depth) = (c.account, 1) AND c.day BETWEEN starts AND ends OFFSET 0) l
    WHERE c.charged <> c.refunded AND EXISTS (SELECT FROM branch_links) GROUP BY 1, 2, 3
), per_branch AS (
    INSERT INTO branch_days AS t (account, resource, day, used, replaced, opening)
    SELECT a.id, resource, day, sum(used), sum(replaced), 0
    FROM per_parent p, LATERAL (SELECT p.account UNION ALL SELECT above FROM branch_links
                                WHERE below = p.account AND p.day BETWEEN starts AND ends OFFSET 0) a (id)
    GROUP BY 1, 2, 3
    ON CONFLICT (account, resource, day) DO UPDATE SET used = t.used + excluded.used, replaced = t.replaced + excluded.replaced
    RETURNING account, resource, xmax = 0 AS is_new
), new_branch_pools AS (
    INSERT INTO pools SELECT DISTINCT account, resource FROM per_branch WHERE is_new ON CONFLICT DO NOTHING
), per_cluster AS (
    INSERT INTO cluster_days AS t (day, cluster, partition_qos, resource, kind, runs, charged, refunded, EACH_SUM(#))
    SELECT day, cluster, partition_qos, resource, kind, sum(runs), sum(charged), sum(refunded), EACH_SUM(nullif(sum(#), 0))
    FROM changes WHERE cluster <> 0 GROUP BY 1, 2, 3, 4, 5
    HAVING (sum(runs), sum(charged), sum(refunded)) <> (0, 0, 0) OR num_nonnulls(EACH_SUM(nullif(sum(#), 0))) > 0
    ON CONFLICT (day, cluster, partition_qos, resource, kind) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded,
        ADD_SUMS
), per_account AS (
    INSERT INTO activity_months AS t (account, day, cluster, runs, EACH_SUM(#))
    SELECT account, period_of('month', day), cluster, sum(runs), EACH_SUM(nullif(sum(#), 0))
    FROM changes WHERE kind_role(kind) = 1 GROUP BY 1, 2, 3
    HAVING sum(runs) <> 0 OR num_nonnulls(EACH_SUM(nullif(sum(#), 0))) > 0
    ON CONFLICT (account, day, cluster) DO UPDATE SET runs = t.runs + excluded.runs, ADD_SUMS
)
INSERT INTO usage_days AS t (account, resource, day, user_id, partition_qos, cluster, kind, runs, charged, refunded, EACH_SUM(#))
TABLE changes
ON CONFLICT (account, day, user_id, partition_qos, cluster, resource, kind) DO UPDATE
SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded,
    ADD_SUMS;

-- name: totals_of_account
SELECT resource, day, user_id, partition_qos, cluster, kind, runs, charged, refunded, EACH_SUM(#)
FROM usage_days WHERE account = $1::integer AND day BETWEEN $2::date AND $3::date;

-- name: drop_empty_days
WITH days AS (
    SELECT DISTINCT * FROM unnest($1::integer[], $2::smallint[], $3::date[]) d (account, resource, day)
), per_month AS (
    DELETE FROM pool_months t USING days d
    WHERE (t.account, t.resource, t.day) = (d.account, d.resource, period_of('month', d.day)) AND t.charged = 0 AND t.runs = 0
), per_pool AS (
    DELETE FROM pool_days t USING days d
    WHERE (t.account, t.resource, t.day) = (d.account, d.resource, d.day) AND t.charged = 0 AND t.runs = 0
)
DELETE FROM usage_days t USING days d
WHERE (t.account, t.resource, t.day) = (d.account, d.resource, d.day) AND t.charged = 0 AND t.runs = 0
  AND t.refunded = 0 AND num_nonnulls(EACH_SUM(t.#)) = 0;

-- name: drop_empty_pools
DELETE FROM pools p
USING (SELECT DISTINCT account, resource FROM unnest($1::integer[], $2::smallint[], $3::date[]) d (account, resource, day)) d
WHERE (p.account, p.resource) = (d.account, d.resource)
  AND NOT EXISTS (SELECT FROM pool_days t WHERE (t.account, t.resource) = (p.account, p.resource))
  AND NOT EXISTS (SELECT FROM grants t WHERE (t.account, t.resource) = (p.account, p.resource) AND NOT is_revoked)
  AND NOT EXISTS (SELECT FROM branch_links WHERE above = p.account)
  AND NOT EXISTS (SELECT FROM branch_links l JOIN grants t ON t.account = l.above
                  WHERE (l.below, l.ends, t.resource) = (p.account, 'infinity', p.resource) AND NOT is_revoked)
  AND NOT EXISTS (SELECT FROM openings t WHERE (t.account, t.resource) = (p.account, p.resource))
  AND NOT EXISTS (SELECT FROM open_runs t WHERE t.account = p.account AND p.resource = ANY(t.resources));

-- name: set_activity_from
WITH emptied AS (
    DELETE FROM cluster_days WHERE day >= $1::date AND day < (SELECT activity_from FROM ledger)
      AND kind = 0 AND (runs, charged, refunded) = (0, 0, 0)
)
UPDATE ledger SET activity_from = $1;

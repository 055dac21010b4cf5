-- name: add_totals
WITH changes AS (
    SELECT account, resource, date '1970-01-01' + day AS day, user_id, partition_qos, cluster, runs, charged, refunded
    FROM unnest($1::integer[], $2::smallint[], $3::integer[], $4::integer[], $5::integer[], $6::smallint[],
                $7::integer[], $8::numeric[], $9::numeric[])
         c (account, resource, day, user_id, partition_qos, cluster, runs, charged, refunded)
), per_month AS (
    INSERT INTO pool_months AS t (account, resource, day, runs, charged, refunded)
    SELECT account, resource, period_of('month', day), sum(runs), sum(charged), sum(refunded) FROM changes GROUP BY 1, 2, 3
    ON CONFLICT (account, resource, day) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded
    RETURNING account, resource, xmax = 0 AS is_new
), new_pools AS (
    INSERT INTO pools SELECT account, resource FROM per_month WHERE is_new ON CONFLICT DO NOTHING
), per_pool AS (
    INSERT INTO pool_days AS t (account, resource, day, runs, charged, refunded)
    SELECT account, resource, day, sum(runs), sum(charged), sum(refunded) FROM changes GROUP BY 1, 2, 3
    ON CONFLICT (account, resource, day) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded
), per_parent AS (
    -- Summed by parent first, so that the work does not grow with the depth of the tree.
    SELECT l.above AS account, c.resource, c.day, sum(c.charged - c.refunded) AS used,
        coalesce(sum(c.charged - c.refunded) FILTER (WHERE c.day <= l.through), 0) AS replaced
    FROM changes c, LATERAL (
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
    -- Changes that cancel out, as those of a merge do, must lock no row.
    INSERT INTO cluster_days AS t (day, cluster, partition_qos, resource, runs, charged, refunded)
    SELECT day, cluster, partition_qos, resource, sum(runs), sum(charged), sum(refunded) FROM changes WHERE cluster <> 0
    GROUP BY 1, 2, 3, 4 HAVING (sum(runs), sum(charged), sum(refunded)) <> (0, 0, 0)
    ON CONFLICT (day, cluster, partition_qos, resource) DO UPDATE
    SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded
)
INSERT INTO usage_days AS t (account, resource, day, user_id, partition_qos, cluster, runs, charged, refunded)
SELECT * FROM changes
ON CONFLICT (account, day, user_id, partition_qos, cluster, resource) DO UPDATE
SET runs = t.runs + excluded.runs, charged = t.charged + excluded.charged, refunded = t.refunded + excluded.refunded;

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
WHERE (t.account, t.resource, t.day) = (d.account, d.resource, d.day) AND t.charged = 0 AND t.runs = 0;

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

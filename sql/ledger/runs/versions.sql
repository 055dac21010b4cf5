-- name: run_versions replan
-- The run before each entry that altered it, and last as it is now.
SELECT (v.run).*, e.id AS entry, e.at, e.kind, e.reason, e.undoes,
    (SELECT id FROM entries WHERE undoes = e.id) AS undone_by,
    (SELECT name FROM accounts WHERE id = (v.run).account AND sees_account($4::scope, id))
FROM (SELECT jsonb_populate_record(NULL::runs, to_jsonb(h)) AS run, entry, step FROM run_history h
      WHERE (cluster, job, key_time) = ($1::smallint, $2::bigint, $3::bigint)
      UNION ALL SELECT r, NULL, NULL FROM runs r
      WHERE (cluster, job, key_time) = ($1::smallint, $2::bigint, $3::bigint)) v
LEFT JOIN entries e ON e.id = v.entry ORDER BY v.step NULLS LAST;

-- name: load_polling
SELECT cursor, status FROM clusters WHERE id = $1::smallint;

-- name: save_polling
UPDATE clusters
SET cursor = $2::jsonb, status = $3::jsonb, complete_from = $4::timestamptz, complete_through = $5::timestamptz,
    last_error = $6::text
WHERE id = $1::smallint
  AND (cursor, status, complete_from, complete_through, last_error)
      IS DISTINCT FROM ($2::jsonb, $3::jsonb, $4::timestamptz, $5::timestamptz, $6::text);

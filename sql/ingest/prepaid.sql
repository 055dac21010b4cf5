-- name: reservation_cover replan
-- For each period of charge_reservations, the reservations of the name $2, or of any name. A period with none has a row too.
SELECT p.start_at AS period_start, coalesce(p.end_at, 9223372036854775807) AS period_end, p.read_at, r.start_at, r.end_at, r.is_paid
FROM reservation_periods p LEFT JOIN reservations r ON r.cluster = p.cluster AND r.name = coalesce($2::text, r.name)
WHERE p.cluster = $1::smallint;

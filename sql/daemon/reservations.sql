-- name: declare_reservations
-- Jobs that are in the ledger have paid for themselves, so only a cluster with no runs is charged for the past.
-- Gives whether any reservation may still have to be charged.
WITH open AS (SELECT FROM reservation_periods WHERE cluster = $1::smallint AND end_at IS NULL),
ended AS (
    UPDATE reservation_periods SET end_at = greatest($3::bigint, start_at) WHERE cluster = $1 AND end_at IS NULL AND NOT $2::boolean
), begun AS (
    INSERT INTO reservation_periods
    SELECT id, greatest(CASE WHEN runs > 0 THEN $3 ELSE 0 END, (SELECT max(end_at) FROM reservation_periods WHERE cluster = $1))
    FROM clusters WHERE id = $1 AND $2 AND NOT EXISTS (TABLE open)
    ON CONFLICT (cluster, start_at) DO UPDATE SET end_at = NULL
)
SELECT $2 OR EXISTS (SELECT FROM reservation_periods WHERE cluster = $1 AND coalesce(read_at <= end_at, true));

-- name: reservations_unread_from
-- Null when all is read.
SELECT min(greatest(read_at, start_at)) FROM reservation_periods WHERE cluster = $1::smallint AND coalesce(read_at <= end_at, true);

-- name: known_reservations
SELECT concat(id, ' ', start_at, ' ', digest) FROM reservations WHERE cluster = $1::smallint AND end_at >= $2::bigint;

-- name: add_reservation
INSERT INTO reservations VALUES ($1::smallint, $2::bigint, $3::bigint, $4::bigint, $5::text, $6::text, $7::boolean, $8::text,
    $9::text, $10::text, $11::text)
ON CONFLICT (cluster, id, start_at) DO UPDATE SET (digest, is_paid, slurm_account, partition, qos, tres) =
    (excluded.digest, excluded.is_paid, excluded.slurm_account, excluded.partition, excluded.qos, excluded.tres);

-- name: follow_reservations replan
-- $2 to $5 are all that slurmdbd has from the instant $6 on. One that is deleted or postponed before its start leaves no row there.
-- If that news comes late, days may have been charged. So a row that vanishes before its end ($7 is now) is cut to nothing.
-- One that has ended may only have been purged.
WITH listed AS (SELECT * FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::text[]) l (id, start_at, end_at, name)),
gone AS (
    SELECT cluster, id, start_at FROM reservations r WHERE cluster = $1::smallint AND start_at >= $6::bigint
      AND NOT EXISTS (SELECT FROM listed l WHERE (l.id, l.start_at) = (r.id, r.start_at))
), dropped AS (
    DELETE FROM reservations WHERE (cluster, id, start_at) IN (TABLE gone) AND charged_through <= start_at
), cut AS (
    UPDATE reservations SET end_at = start_at
    WHERE (cluster, id, start_at) IN (TABLE gone) AND charged_through > start_at AND end_at > $7::bigint
)
UPDATE reservations r SET (end_at, name) = (l.end_at, l.name) FROM listed l
WHERE (r.cluster, r.id, r.start_at) = ($1, l.id, l.start_at) AND (r.end_at, r.name) <> (l.end_at, l.name);

-- name: reservations_to_charge
-- Those that had begun by $2, with a row for each period.
SELECT r.*, p.start_at AS period_start, coalesce(p.end_at, 9223372036854775807) AS period_end
FROM reservations r JOIN reservation_periods p USING (cluster)
WHERE cluster = $1::smallint AND r.is_paid AND r.charged_through <> r.end_at AND r.start_at < $2::bigint
ORDER BY r.start_at, r.id, p.start_at;

-- name: note_reservation_charged
UPDATE reservations SET charged_through = $4::bigint WHERE (cluster, id, start_at) = ($1::smallint, $2::bigint, $3::bigint);

-- name: note_reservations_read
WITH noted AS (UPDATE reservation_periods SET read_at = $2::bigint WHERE cluster = $1::smallint AND coalesce(read_at <= end_at, true))
SELECT EXISTS (SELECT FROM held_runs WHERE cluster = $1 AND hold = $3::text);

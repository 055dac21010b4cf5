-- name: add_transfer
INSERT INTO transfers VALUES ($1::bigint, $2::bigint, $3::bigint, $4::date, $5::numeric);

-- name: transfer
SELECT source, received, t.amount, s.account AS giver, r.account AS taker
FROM transfers t JOIN grants s ON s.id = source JOIN grants r ON r.id = received WHERE entry = $1::bigint;

-- name: drop_transfer
DELETE FROM transfers WHERE entry = $1::bigint;

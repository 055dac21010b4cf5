-- name: month_progress
-- Whether every polled cluster has been read up to the instant $1, and whether one is in its first backfill.
SELECT coalesce(bool_and(is_read_through(to_timestamp($1::bigint), complete_through, until, ledger.timezone)), true) AS is_read,
    coalesce(bool_or(complete_through IS NULL AND coalesce(until >= current_date, true)), false) AS is_backfilling
FROM clusters, ledger WHERE is_configured AND source <> 'push';

-- name: accounts_due_a_summary
SELECT id, version FROM accounts a WHERE merged_into IS NULL AND state <> 'closed'
  AND NOT EXISTS (SELECT FROM monthly_mails WHERE account = a.id AND month >= $1::date)
ORDER BY id LIMIT $2::integer;

-- name: mark_summary
-- Gives a row if that is news. It counts the running jobs that began before the instant $3.
INSERT INTO monthly_mails AS m VALUES ($1::integer, $2::date)
ON CONFLICT (account) DO UPDATE SET month = $2 WHERE m.month < $2
RETURNING (SELECT count(*) FROM open_runs WHERE account IN (SELECT account FROM counted_accounts($1) WHERE ends >= $2)
                                            AND start_at BETWEEN 1 AND $3::bigint - 1) AS running;

-- name: month_by_member replan
-- A pool's recorded usage from $3 through $4: first all of it, then that of the $5 people who used most.
-- An opening balance is left out, because it is the usage of many months.
SELECT (SELECT name FROM users WHERE id = user_id) AS "user", coalesce(sum(charged - refunded), 0) AS amount
FROM counted_accounts($1::integer) c JOIN usage_days d ON d.account = c.account AND d.day BETWEEN c.starts AND c.ends
WHERE d.resource = $2::smallint AND d.day BETWEEN $3::date AND $4::date
GROUP BY ROLLUP (user_id) HAVING user_id IS NULL OR (user_id <> 0 AND sum(charged - refunded) > 0)
ORDER BY user_id IS NOT NULL, 2 DESC, 1 LIMIT $5::integer + 1;

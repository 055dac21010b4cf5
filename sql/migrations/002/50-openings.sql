-- Whether the admin has confirmed any debt that the opening balance leaves.
ALTER TABLE openings ADD is_debt boolean NOT NULL DEFAULT false;

-- Version 1.0 took an opening balance for recent spending. It sent no forecast for that, but noted one as sent,
-- which would suppress the real one.
UPDATE pool_alerts a SET forecast_granted = 0
WHERE (account, resource) IN (SELECT account, resource FROM openings)
  AND NOT EXISTS (SELECT FROM events e WHERE (e.account, e.resource, e.kind) = (a.account, a.resource, 'forecast'));

-- lib/balance now applies an opening balance to the usage.
DROP VIEW pool_usage;

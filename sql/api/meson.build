foreach file : files(
  'access.sql',
  'accounts.sql',
  'awards.sql',
  'clusters.sql',
  'corrections.sql',
  'decisions.sql',
  'enforcement.sql',
  'entries.sql',
  'frame.sql',
  'members.sql',
  'metrics.sql',
  'notices.sql',
  'pools.sql',
  'quotes.sql',
  'runs.sql',
  'services.sql',
  'sessions.sql',
  'tasks.sql',
  'tokens.sql',
  'usage.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

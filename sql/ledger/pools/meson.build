foreach file : files(
  'account_state.sql',
  'caps.sql',
  'charges.sql',
  'grants.sql',
  'openings.sql',
  'statement.sql',
  'transfers.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

foreach file : files(
  'corrections.sql',
  'open.sql',
  'reconciled.sql',
  'runs.sql',
  'scan.sql',
  'totals.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

foreach file : files(
  'decisions.sql',
  'open.sql',
  'reconciled.sql',
  'repricing.sql',
  'runs.sql',
  'scan.sql',
  'totals.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

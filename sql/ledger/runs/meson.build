foreach file : files(
  'open.sql',
  'runs.sql',
  'totals.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

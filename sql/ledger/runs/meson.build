foreach file : files(
  'open.sql',
  'retention.sql',
  'runs.sql',
  'step_queue.sql',
  'totals.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

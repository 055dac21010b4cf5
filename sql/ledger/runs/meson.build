foreach file : files(
  'open.sql',
  'runs.sql',
  'step_queue.sql',
  'totals.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

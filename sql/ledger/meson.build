foreach file : files(
  'accounts.sql',
  'clusters.sql',
  'erasure.sql',
  'events.sql',
  'journal.sql',
  'merge.sql',
  'names.sql',
  'polling.sql',
  'tasks.sql',
  'tokens.sql',
  'tree.sql',
  'uids.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

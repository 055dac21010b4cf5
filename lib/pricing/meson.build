sources = files(
  'activity.c',
  'billable.c',
  'alike.c',
  'explain.c',
  'identity.c',
  'pricing.c',
  'quote.c',
  'run_index.c',
  'spread.c',
)

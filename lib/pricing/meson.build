sources = files(
  'billable.c',
  'explain.c',
  'identity.c',
  'pricing.c',
  'quote.c',
  'spread.c',
)

sources = files(
  'billable.c',
  'identity.c',
  'language.c',
  'quote.c',
  'sample.c',
  'sites.c',
)

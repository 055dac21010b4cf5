sources = files(
  'sample.c',
  'test_billable.c',
  'test_identity.c',
  'test_language.c',
  'test_quote.c',
  'test_run_index.c',
  'test_sites.c',
)

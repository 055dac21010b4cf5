sources = files(
  'test_totals.c',
)

sources = files(
  'audit.c',
  'comparison.c',
  'doubts.c',
  'reconcile.c',
)

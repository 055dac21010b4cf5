sources = files(
  'audit.c',
  'doubts.c',
  'reconcile.c',
)

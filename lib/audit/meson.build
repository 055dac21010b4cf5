sources = files(
  'audit.c',
  'checks.c',
  'reconcile.c',
)

sources = files(
  'alerts.c',
  'plan.c',
  'policy.c',
  'shares.c',
  'verdict.c',
)

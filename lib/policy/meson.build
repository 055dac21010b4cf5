sources = files(
  'alerts.c',
  'plan.c',
  'policy.c',
  'verdict.c',
)

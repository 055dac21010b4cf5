sources = files(
  'aim.c',
  'alerts.c',
  'plan.c',
  'policy.c',
  'verdict.c',
)

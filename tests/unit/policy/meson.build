sources = files(
  'test_alerts.c',
  'test_plan.c',
  'test_verdict.c',
)

sources = files(
  'estimator.c',
  'need.c',
  'waste.c',
)

sources = files(
  'test_balance.c',
  'test_model.c',
)

sources = files(
  'test_loading.c',
)

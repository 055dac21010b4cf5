sources = files(
  'loading.c',
)

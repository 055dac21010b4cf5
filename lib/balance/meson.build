sources = files(
  'balance.c',
  'slice.c',
  'walk.c',
)

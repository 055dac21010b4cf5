sources = files(
  'balance.c',
  'ranges.c',
  'replay.c',
  'slice.c',
  'usage.c',
)

sources = files(
  'balance.c',
  'bill.c',
  'ranges.c',
  'replay.c',
  'slice.c',
  'usage.c',
)

sources = files(
  'allocation.c',
  'billing.c',
  'hostlist.c',
)

sources = files(
  'allocation.c',
  'billing.c',
  'hostlist.c',
  'members.c',
  'partition.c',
  'request.c',
  'scontrol.c',
  'values.c',
)

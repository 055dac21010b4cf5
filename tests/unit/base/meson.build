sources = files(
  'amount.c',
  'day.c',
  'job_id.c',
  'text.c',
  'url.c',
)

sources = files(
  'batch.c',
  'ingest.c',
  'known.c',
  'open_jobs.c',
  'pool_sums.c',
  'price.c',
  'retry.c',
  'scan.c',
  'upload.c',
  'write.c',
)

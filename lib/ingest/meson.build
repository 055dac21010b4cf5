sources = files(
  'batch.c',
  'ingest.c',
  'measure.c',
  'open_jobs.c',
  'pool_sums.c',
  'prepaid.c',
  'price.c',
  'recount.c',
  'retry.c',
  'scan.c',
  'upload.c',
  'write.c',
)

sources = files(
  'batch.c',
  'ingest.c',
  'known.c',
  'lanes.c',
  'open_jobs.c',
  'price.c',
  'retry.c',
  'scan.c',
  'tally.c',
  'upload.c',
  'write.c',
)

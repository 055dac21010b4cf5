sources = files(
  'test_job_script.c',
)

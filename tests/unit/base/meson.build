sources = files(
  'test_amount.c',
  'test_day.c',
  'test_job_id.c',
  'test_slurm_name.c', 'test_text.c',
  'test_url.c',
)

sources = files(
  'amount.c',
  'day.c',
  'error.c',
  'job_id.c',
  'json.c',
  'quantity.c',
  'resources.c',
  'run.c',
  'settings_file.c',
  'slurm_conf.c',
  'text.c',
  'url.c',
)

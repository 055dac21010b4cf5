sources = files(
  'reading.c',
  'test_helper_rows.c',
  'test_input.c',
  'test_old_exports.c',
  'test_pbs.c',
  'test_sacct_layouts.c',
  'test_sacct_runs.c',
  'test_slurm_json.c',
  'test_spelling.c',
)

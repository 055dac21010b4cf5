sources = files(
  'test_progress.c',
  'test_windows.c',
)

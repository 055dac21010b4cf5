sources = files(
  'test_grant_sheet.c',
)

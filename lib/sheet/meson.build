sources = files(
  'csv_rows.c',
  'grants.c',
  'members.c',
  'sheet.c',
  'values.c',
)

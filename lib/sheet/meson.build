sources = files(
  'charges.c',
  'csv_rows.c',
  'grants.c',
  'members.c',
  'sheet.c',
  'values.c',
)

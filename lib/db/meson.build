sources = files(
  'conninfo.c',
  'db.c',
  'locks.c',
  'migrate.c',
  'params.c',
  'pool.c',
  'rows.c',
  'session.c',
  'wait.c',
)

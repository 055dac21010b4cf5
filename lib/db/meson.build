sources = files(
  'conninfo.c',
  'db.c',
  'hosts.c',
  'locks.c',
  'migrate.c',
  'options.c',
  'params.c',
  'pool.c',
  'rows.c',
  'session.c',
)

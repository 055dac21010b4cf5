foreach file : files(
  'db.sql',
  'migrate.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

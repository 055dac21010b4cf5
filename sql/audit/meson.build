foreach file : files(
  'checks.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

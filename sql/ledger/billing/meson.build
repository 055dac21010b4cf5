foreach file : files(
  'closing.sql',
  'invoices.sql',
  'terms.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

foreach file : files('ingest.sql', 'prepaid.sql', 'recount.sql', 'scan.sql')
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

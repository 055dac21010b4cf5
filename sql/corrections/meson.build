foreach file : files('corrections.sql')
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

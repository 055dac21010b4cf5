headers += custom_target(input: 'efficiency.sql', kwargs: embed_queries)

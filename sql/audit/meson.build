foreach file : files('branches.sql', 'checks.sql', 'invoices.sql', 'reconciled.sql')
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

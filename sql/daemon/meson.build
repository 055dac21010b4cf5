foreach file : files(
  'alerts.sql',
  'associations.sql',
  'billing.sql',
  'capacity.sql',
  'enforcer.sql',
  'monthly.sql',
  'partitions.sql',
  'provision.sql',
  'reservations.sql',
)
  headers += custom_target(input: file, kwargs: embed_queries)
endforeach

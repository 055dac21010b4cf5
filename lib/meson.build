# Each layer, after the layers and libraries that it uses.
layers = {
  'base': [[], [glib, jansson, threads, cc.find_library('m')]],
  'records': [['base'], [zlib, csv]],
  'tariff': [['base'], [gmp]],
  'pricing': [['base', 'tariff'], []],
  'balance': [['base'], []],
  'policy': [['base', 'balance'], []],
  'ledger': [['base', 'balance'], [libpq, embedded_sql]],
  'ingest': [['records', 'pricing', 'ledger'], []],
}

lib = {}
foreach name, uses : layers
  dependencies = uses[1]
  foreach layer : uses[0]
    dependencies += lib[layer]
  endforeach
  subdir(name)
  built = static_library(name, sources, include_directories: root, dependencies: dependencies)
  lib += {name: declare_dependency(link_with: built, include_directories: root, dependencies: dependencies)}
endforeach

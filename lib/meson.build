# Each layer, after the layers and libraries that it uses.
layers = {
  'base': [[], [glib, jansson, threads, cc.find_library('m')]],
  'records': [['base'], [zlib]],
  'sheet': [['records'], [csv]],
  'allocation': [['base'], []],
  'tariff': [['base'], [gmp]],
  'pricing': [['base', 'tariff'], []],
}
if has_daemon
  layers += {
    'balance': [['base'], []],
    'policy': [['base', 'balance'], []],
    'db': [['base'], [libpq, embedded_sql]],
    'ledger': [['balance', 'db'], []],
    'ingest': [['records', 'pricing', 'ledger'], []],
    'corrections': [['ingest'], []],
    'audit': [['ingest'], []],
    'efficiency': [['ingest', 'allocation'], []],
  }
endif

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

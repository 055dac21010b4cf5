embed = [python, files('embed.py')]
embed_queries = {
  'output': '@PLAINNAME@.h',
  'command': [embed, 'queries', '@INPUT@'],
  'depend_files': files('../lib/ledger/runs/columns.def', '../lib/ledger/runs/runs.h'),
  'capture': true,
}

# The folders mirror the code that uses the queries.
headers = []
foreach folder : ['db', 'ledger', 'ledger/runs', 'ledger/pools', 'ledger/billing', 'ingest', 'corrections', 'audit', 'efficiency', 'api', 'daemon']
  subdir(folder)
endforeach
# Made at every build, so that no list of the files need be kept. An output that is the same rebuilds nothing.
headers += custom_target(
  build_always_stale: true,
  output: 'migrations.h',
  command: [embed, 'migrations', meson.current_source_dir() / 'migrations'],
  capture: true,
)
embedded_sql = declare_dependency(sources: headers)

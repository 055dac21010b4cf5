# A file is named after the code that uses it, with api_ before the names of those for api/.
queries = files(
  'queries/access.sql',
  'queries/account_state.sql',
  'queries/alerts.sql',
  'queries/api_accounts.sql',
  'queries/api_awards.sql',
  'queries/api_clusters.sql',
  'queries/api_decisions.sql',
  'queries/api_enforcement.sql',
  'queries/api_entries.sql',
  'queries/api_frame.sql',
  'queries/api_members.sql',
  'queries/api_pools.sql',
  'queries/api_quotes.sql',
  'queries/api_runs.sql',
  'queries/api_services.sql',
  'queries/api_sessions.sql',
  'queries/api_tasks.sql',
  'queries/api_tokens.sql',
  'queries/api_usage.sql',
  'queries/associations.sql',
  'queries/audit_checks.sql',
  'queries/caps.sql',
  'queries/clusters.sql',
  'queries/db.sql',
  'queries/decisions.sql',
  'queries/enforcer.sql',
  'queries/erasure.sql',
  'queries/grants.sql',
  'queries/journal.sql',
  'queries/manual_usage.sql',
  'queries/merge.sql',
  'queries/metrics.sql',
  'queries/migrate.sql',
  'queries/names.sql',
  'queries/open_runs.sql',
  'queries/polling.sql',
  'queries/reconciled.sql',
  'queries/repricing.sql',
  'queries/run_scan.sql',
  'queries/run_store.sql',
  'queries/run_versions.sql',
  'queries/statement.sql',
  'queries/tasks.sql',
  'queries/tokens.sql',
  'queries/totals.sql',
  'queries/transfers.sql',
  'queries/uids.sql',
)

embed = [python, files('embed.py')]

headers = []
foreach file : queries
  headers += custom_target(input: file, output: '@PLAINNAME@.h', command: [embed, 'queries', '@INPUT@'], capture: true)
endforeach
# Made at every build, so that no list of the files need be kept. An output that is the same rebuilds nothing.
headers += custom_target(
  build_always_stale: true,
  output: 'migrations.h',
  command: [embed, 'migrations', meson.current_source_dir() / 'migrations'],
  capture: true,
)
embedded_sql = declare_dependency(sources: headers)

queries = files(
  'queries/access.sql',
  'queries/account_changes.sql',
  'queries/account_state.sql',
  'queries/alerts.sql',
  'queries/api_accounts.sql',
  'queries/api_caps.sql',
  'queries/api_clusters.sql',
  'queries/api_enforcement.sql',
  'queries/api_entries.sql',
  'queries/api_frame.sql',
  'queries/api_members.sql',
  'queries/api_pools.sql',
  'queries/api_runs.sql',
  'queries/api_services.sql',
  'queries/api_tasks.sql',
  'queries/api_tokens.sql',
  'queries/api_usage.sql',
  'queries/associations.sql',
  'queries/audit.sql',
  'queries/award_lists.sql',
  'queries/cap_usage.sql',
  'queries/cluster_registry.sql',
  'queries/db.sql',
  'queries/decisions.sql',
  'queries/enforcer.sql',
  'queries/erasure.sql',
  'queries/grants.sql',
  'queries/journal.sql',
  'queries/manual_usage.sql',
  'queries/member_import.sql',
  'queries/merge.sql',
  'queries/metrics.sql',
  'queries/migrate.sql',
  'queries/names.sql',
  'queries/open_runs.sql',
  'queries/polling.sql',
  'queries/quotes.sql',
  'queries/reconcile.sql',
  'queries/repricing.sql',
  'queries/run_history.sql',
  'queries/run_scan.sql',
  'queries/run_store.sql',
  'queries/sessions.sql',
  'queries/statement.sql',
  'queries/task_queue.sql',
  'queries/token_store.sql',
  'queries/totals.sql',
  'queries/transfers.sql',
  'queries/uids.sql',
  'queries/undo.sql',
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

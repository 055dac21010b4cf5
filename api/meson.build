api_sources = files(
  'auth/access.c',
  'auth/munge.c',
  'auth/sign_in.c',
  'frame/cluster_rules.c',
  'frame/fields.c',
  'frame/freshness.c',
  'frame/list.c',
  'frame/payer.c',
  'frame/problem.c',
  'frame/progress.c',
  'frame/request.c',
  'frame/router.c',
  'frame/service.c',
  'frame/request_metrics.c',
  'frame/stops.c',
  'frame/stops_in_force.c',
  'frame/write.c',
  'http/connections.c',
  'http/exchange.c',
  'http/server.c',
  'http/throttle.c',
  'http/tls.c',
  'routes/accounts.c',
  'routes/audits.c',
  'routes/awards.c',
  'routes/caps.c',
  'routes/clusters.c',
  'routes/corrections.c',
  'routes/dashboard.c',
  'routes/decisions.c',
  'routes/enforcement.c',
  'routes/entries.c',
  'routes/events.c',
  'routes/grant_sheets.c',
  'routes/grants.c',
  'routes/health.c',
  'routes/job_search.c',
  'routes/manual_usage.c',
  'routes/members.c',
  'routes/metrics.c',
  'routes/notices.c',
  'routes/open_jobs.c',
  'routes/pools.c',
  'routes/quote_choices.c',
  'routes/quote_job.c',
  'routes/quotes.c',
  'routes/report.c',
  'routes/repricings.c',
  'routes/routes.c',
  'routes/runs.c',
  'routes/services.c',
  'routes/sessions.c',
  'routes/statements.c',
  'routes/tasks.c',
  'routes/tokens.c',
  'routes/undo.c',
  'routes/uploads.c',
  'routes/urgent_pools.c',
  'routes/usage.c',
  'routes/users.c',
)

openapi = custom_target(
  input: 'openapi.json',
  output: 'openapi.h',
  command: [python, files('embed.py'), '@INPUT@'],
  capture: true,
)

# A release's tarball carries Chart.js.
bundled = meson.project_source_root() / 'dist/chart.min.js'
chart_js = import('fs').exists(bundled) ? bundled : get_option('chart_js')

# Made at every build, so that no list of the files need be kept. An output that is the same rebuilds nothing.
web = custom_target(
  output: 'web_files.h',
  command: [python, files('embed_web.py'), meson.project_source_root() / 'web', files(chart_js)],
  build_always_stale: true,
  capture: true,
)

api_uses = [lib['allocation'], lib['corrections'], lib['audit'], lib['sheet'], lib['policy'], microhttpd, dependency('gnutls'), munge]
api = declare_dependency(
  link_with: static_library('api', openapi, web, api_sources,
    dependencies: api_uses,
  ),
  dependencies: api_uses,
)

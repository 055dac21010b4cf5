openapi = custom_target(
  input: run_command(list, 'openapi.json', 'openapi.d/*.json', check: true).stdout().split(),
  output: 'openapi.h',
  command: [python, files('embed.py'), '@INPUT@'],
  capture: true,
)

web = custom_target(
  output: 'web_files.h',
  command: [python, files('embed_web.py'), meson.project_source_root() / 'web', files(get_option('chart_js'))],
  depend_files: run_command(list, '../web/*.*', '../web/*/*.*', check: true).stdout().split(),
  capture: true,
)

api_uses = [lib['ingest'], lib['policy'], microhttpd, dependency('gnutls'), munge]
api = declare_dependency(
  link_with: static_library('api', openapi, web, run_command(list, '*.c', '*/*.c', check: true).stdout().split(),
    dependencies: api_uses,
  ),
  dependencies: api_uses,
)

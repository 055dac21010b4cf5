openapi = custom_target(
  input: run_command(list, 'openapi.json', 'openapi.d/*.json', check: true).stdout().split(),
  output: 'openapi.h',
  command: [python, files('embed.py'), '@INPUT@'],
  capture: true,
)

api_uses = [lib['ingest'], lib['policy'], microhttpd, dependency('gnutls'), munge]
api = declare_dependency(
  link_with: static_library('api', openapi, run_command(list, '*.c', '*/*.c', check: true).stdout().split(),
    dependencies: api_uses,
  ),
  dependencies: api_uses,
)

embed = [python, files('embed.py')]

headers = []
foreach file : run_command(list, 'queries/*.sql', check: true).stdout().split()
  headers += custom_target(input: file, output: '@PLAINNAME@.h', command: [embed, 'queries', '@INPUT@'], capture: true)
endforeach
headers += custom_target(
  input: run_command(list, 'migrations/*/*.sql', 'embed.py', check: true).stdout().split(),
  output: 'migrations.h',
  command: [embed, 'migrations', meson.current_source_dir() / 'migrations'],
  capture: true,
)
embedded_sql = declare_dependency(sources: headers)

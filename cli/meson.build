# What every command-line program shares: options, the HTTP client and tables.
frame_uses = [lib['base'], curl, munge]
cli_frame = declare_dependency(
  link_with: static_library('frame', run_command(list, 'frame/*.c', check: true).stdout().split(),
    c_args: '-DSYSCONFDIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir')),
    dependencies: frame_uses,
  ),
  dependencies: frame_uses,
)

programs += {'allot': executable('allot', run_command(list, '*.c', check: true).stdout().split(),
  dependencies: [cli_frame, lib['records'], lib['pricing']],
  install: true,
)}

foreach name : ['service_balance', 'set_default_service']
  program = name.replace('_', '-')
  programs += {program: executable(program, 'wcss' / name + '.c', dependencies: cli_frame, install: true)}
endforeach

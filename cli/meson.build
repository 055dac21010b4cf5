frame_sources = files(
  'frame/client.c',
  'frame/command.c',
  'frame/list.c',
  'frame/output.c',
  'frame/settings.c',
  'frame/sheet.c',
  'frame/table.c',
  'frame/task.c',
  'frame/transport.c',
  'frame/write.c',
)

allot_sources = files(
  'accounts.c',
  'adjust.c',
  'annual_report.c',
  'audit.c',
  'balance.c',
  'branch.c',
  'billing.c',
  'charges.c',
  'corrections.c',
  'efficiency.c',
  'enforce.c',
  'events.c',
  'explain.c',
  'filter.c',
  'grant.c',
  'grant_from_slurm.c',
  'grant_sheet.c',
  'held.c',
  'import.c',
  'jobs.c',
  'journal.c',
  'login.c',
  'main.c',
  'members.c',
  'ondemand.c',
  'price.c',
  'provision.c',
  'quote.c',
  'reconcile.c',
  'reprice.c',
  'reservations.c',
  'retention.c',
  'runs.c',
  'slurm_tools.c',
  'statement.c',
  'status.c',
  'tariff_check.c',
  'tariff_from_slurm.c',
  'tokens.c',
  'usage.c',
)

# What every command-line program shares: options, the HTTP client and tables.
frame_uses = [lib['base'], curl, munge]
cli_frame = declare_dependency(
  link_with: static_library('frame', frame_sources,
    c_args: '-DSYSCONFDIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir')),
    dependencies: frame_uses,
  ),
  dependencies: frame_uses,
)

subdir('script')

programs += {'allot': executable('allot', allot_sources,
  dependencies: [cli_frame, lib['script'], lib['sheet'], lib['pricing']],
  install: true,
)}

foreach name : ['service_balance', 'set_default_service']
  program = name.replace('_', '-')
  programs += {program: executable(program, 'wcss' / name + '.c', dependencies: cli_frame, install: true)}
endforeach

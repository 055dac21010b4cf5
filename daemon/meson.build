# slurm/ is a program of its own, and the only one that links libslurm.
sources = []
foreach source : run_command(list, '*.c', '*/*.c', check: true).stdout().split()
  if not source.startswith('slurm/')
    sources += source
  endif
endforeach

programs += {'allotd': executable('allotd', sources,
  c_args: '-DLIBEXECDIR="@0@"'.format(get_option('prefix') / get_option('libexecdir')),
  dependencies: [api, systemd, curl],
  install: true,
  install_dir: get_option('sbindir'),
)}

subdir('slurm')

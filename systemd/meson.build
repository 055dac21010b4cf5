# The units name Debian's paths; the installed copies name this prefix's.
prefix = get_option('prefix')
foreach unit : [
  'allot-audit.service',
  'allotd.service',
  'allot-audit.timer',
]
  custom_target(
    input: unit,
    output: unit,
    command: [find_program('sed'),
      '-e', 's|=/usr/sbin/|=@0@/|'.format(prefix / get_option('sbindir')),
      '-e', 's|/usr/bin/allot|@0@/allot|'.format(prefix / get_option('bindir')),
      '-e', 's|/etc/allot/|@0@/allot/|'.format(prefix / get_option('sysconfdir')),
      '@INPUT@'],
    capture: true,
    install: true,
    install_dir: 'lib/systemd/system',
  )
endforeach

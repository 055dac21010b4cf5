datadir = get_option('datadir')

meson.add_install_script('etc/install_once.sh', get_option('prefix') / get_option('sysconfdir') / 'allot',
  files('etc/allotd.conf', 'etc/client.conf'),
)

install_data('job_submit.lua', install_dir: datadir / 'allot')
foreach folder : ['sites', 'metrix', 'prometheus']
  install_subdir(folder, install_dir: datadir / 'allot',
    exclude_directories: ['allot_metrix/__pycache__', 'allot_metrix/templatetags/__pycache__'],
  )
endforeach
install_subdir('../docs', strip_directory: true, install_dir: datadir / 'doc/allot')

foreach program : ['allot', 'allotd', 'service-balance', 'set-default-service']
  install_data('allot.bash', rename: program, install_dir: datadir / 'bash-completion/completions')
endforeach

# Each page's summary, and the pages of docs/ and the programs that it is made from.
pages = {
  'allot.1': ['the allocation ledger from the command line', files('../docs/cli.md'), programs['allot']],
  'allotd.8': ['the allocation ledger of an HPC centre', programs['allotd'], files('../docs/install.md')],
  'allotd.conf.5': ['the settings of allotd', files('../docs/settings.md', '../docs/enforcement.md', '../docs/alerts.md')],
  'allot.tariff.5': ['what a cluster\'s jobs cost', files('../docs/tariffs.md')],
}
foreach name, page : {
  'service-balance': ['1', 'what is left of your grants'],
  'set-default-service': ['1', 'choose the account that your jobs use'],
  'allot-slurm': ['8', 'reads slurmdbd for allotd'],
}
  if name in programs
    pages += {name + '.' + page[0]: [page[1], programs[name]]}
  endif
endforeach

# A sanitizer would report the exit after --help.
if find_program('lowdown', required: false).found() and get_option('b_sanitize') == 'none'
  foreach name, page : pages
    custom_target(
      output: name,
      command: [python, files('man/page.py'), name, page],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + name.split('.')[-1],
    )
  endforeach
endif

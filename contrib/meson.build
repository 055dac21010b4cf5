datadir = get_option('datadir')
settings = files('etc/client.conf')
install_subdir('../docs', strip_directory: true, install_dir: datadir / 'doc/allot')

# Each page's summary, and the pages of docs/ and the programs that it is made from.
pages = {
  'allot.1': ['the allocation ledger from the command line', files('../docs/researchers.md'), programs['allot']],
  'allot.tariff.5': ['what a cluster\'s jobs cost', files('../docs/tariffs.md')],
  'service-balance.1': ['what is left of your grants', programs['service-balance']],
  'set-default-service.1': ['choose the account that your jobs use', programs['set-default-service']],
}

if has_daemon
  settings += files('etc/allotd.conf')
  install_data('job_submit.lua', install_dir: datadir / 'allot')
  foreach folder : ['sites', 'pbs', 'prometheus', 'ondemand']
    install_subdir(folder, install_dir: datadir / 'allot')
  endforeach
  leftovers = ['build', 'allot_portals.egg-info']
  foreach package : ['allot_metrix', 'allot_metrix/templatetags', 'allot_coldfront', 'allot_coldfront/management',
                     'allot_coldfront/management/commands']
    leftovers += package / '__pycache__'
  endforeach
  install_subdir('portals', install_dir: datadir / 'allot', exclude_directories: leftovers)
  install_subdir('portals/allot_metrix', install_dir: datadir / 'allot/metrix',
    exclude_directories: ['__pycache__', 'templatetags/__pycache__'],
  )
  pages += {
    'allotd.8': ['the allocation ledger of an HPC centre', programs['allotd'], files('../docs/install.md')],
    'allotd.conf.5': ['the settings of allotd', files('../docs/settings.md', '../docs/enforcement.md')],
  }
endif
if 'allot-slurm' in programs
  pages += {'allot-slurm.8': ['reads slurmdbd for allotd', programs['allot-slurm']]}
endif

meson.add_install_script('etc/install_once.sh', get_option('prefix') / get_option('sysconfdir') / 'allot', settings)

foreach program : ['allot', 'allotd', 'service-balance', 'set-default-service']
  if program in programs
    install_data('allot.bash', rename: program, install_dir: datadir / 'bash-completion/completions')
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

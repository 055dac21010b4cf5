# The only program that links libslurm, which has no pkg-config file in Debian 12.
prefix = get_option('slurm_prefix')
folders = prefix == '' ? [] : [prefix / 'lib64', prefix / 'lib']
# As system headers: Slurm's own do not pass our warnings.
headers = prefix == '' ? [] : include_directories(prefix / 'include', is_system: true)
libslurm = cc.find_library('slurm',
  dirs: folders,
  has_headers: 'slurm/slurmdb.h',
  header_include_directories: headers,
  required: prefix == '' ? get_option('slurm') : true,
)
if libslurm.found()
  allot_slurm = executable('allot-slurm', files(
    'associations.c',
    'catalog.c',
    'changes.c',
    'command.c',
    'jobs.c',
    'main.c',
    'names.c',
    'probe.c',
    'rows.c',
    'session.c',
  ),
    dependencies: [lib['base'], libslurm],
    include_directories: headers,
    c_args: '-DSLURM_PREFIX="@0@"'.format(prefix),
    link_args: '-Wl,--export-dynamic-symbol=slurmdbd_free_conf', # see probe.c
    install: true,
    install_rpath: ':'.join(folders),
    install_dir: get_option('libexecdir'),
  )
  programs += {'allot-slurm': allot_slurm}
endif

# The only program that links libslurm, which has no pkg-config file in Debian 12.
libslurm = cc.find_library('slurm', has_headers: 'slurm/slurmdb.h', required: get_option('slurm'))
if libslurm.found()
  allot_slurm = executable('allot-slurm', files(
    'associations.c',
    'catalog.c',
    'changes.c',
    'jobs.c',
    'main.c',
    'names.c',
    'probe.c',
    'rows.c',
    'session.c',
  ),
    dependencies: [lib['base'], libslurm],
    install: true,
    install_dir: get_option('libexecdir'),
  )
  programs += {'allot-slurm': allot_slurm}
endif

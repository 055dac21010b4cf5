# Reads job scripts for allot quote.
sources = files(
  'qsub.c',
  'sbatch.c',
  'script.c',
)
lib += {'script': declare_dependency(
  link_with: static_library('script', sources, dependencies: [lib['allocation'], lib['records']]),
  dependencies: [lib['allocation'], lib['records']],
)}

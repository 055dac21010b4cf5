# Reads job scripts for allot quote.
sources = files(
  'billing.c',
  'qsub.c',
  'resolve.c',
  'sbatch.c',
  'scontrol.c',
  'script.c',
  'values.c',
)
lib += {'script': declare_dependency(
  link_with: static_library('script', sources, dependencies: lib['records']),
  dependencies: lib['records'],
)}

criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if not criterion.found()
  subdir_done()
endif

# One program for each layer. Criterion's macros trip the stricter warnings.
foreach name : ['balance', 'base', 'ingest', 'policy', 'poll', 'pricing', 'records', 'script', 'sheet', 'tariff']
  subdir('unit' / name)
  test(name, executable('test-' + name, sources,
    c_args: ['-Wno-conversion', '-Wno-missing-prototypes', '-Wno-format-nonliteral', '-Wno-shadow',
             '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())],
    dependencies: [lib[name], criterion],
  ), timeout: 120)
endforeach

subdir('fuzz')

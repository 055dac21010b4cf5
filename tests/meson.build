criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if not criterion.found()
  subdir_done()
endif

# One program for each layer. Criterion's macros trip the stricter warnings.
foreach name, layer : lib
  sources = run_command(list, 'unit' / name / '*.c', check: true).stdout().split()
  if sources.length() > 0
    test(name, executable('test-' + name, sources,
      c_args: ['-Wno-conversion', '-Wno-missing-prototypes', '-Wno-format-nonliteral', '-Wno-shadow',
               '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())],
      dependencies: [layer, criterion],
    ), timeout: 120)
  endif
endforeach

subdir('fuzz')

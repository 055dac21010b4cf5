project('allot', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DALLOT_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion', '-Wformat=2', '-Wvla', '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes',
  '-Wno-missing-field-initializers',
  language: 'c',
)

root = include_directories('.')
python = find_program('python3')

glib = dependency('gio-unix-2.0', version: '>= 2.68', include_type: 'system')
jansson = dependency('jansson', version: '>= 2.14')
threads = dependency('threads')
gmp = dependency('gmp')
libpq = dependency('libpq', version: '>= 14', include_type: 'system')
microhttpd = dependency('libmicrohttpd')
curl = dependency('libcurl')
munge = dependency('munge')
systemd = dependency('libsystemd')
zlib = dependency('zlib')
csv = cc.find_library('csv', has_headers: 'csv.h')

# By name, for their manual pages.
programs = {}

subdir('sql')
subdir('lib')
subdir('api')
subdir('daemon')
subdir('cli')
subdir('systemd')
subdir('contrib')
subdir('tests')

project('allot', 'c',
  version: '2.0.0',
  license: 'MIT',
  meson_version: '>= 0.63',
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
# The one that runs meson: python3 is 3.6 on SLES 15.
python = import('python').find_installation()

glib = dependency('gio-unix-2.0', version: '>= 2.68', include_type: 'system')
jansson = dependency('jansson', version: '>= 2.14')
threads = dependency('threads')
gmp = dependency('gmp')
curl = dependency('libcurl')
munge = dependency('munge')
zlib = dependency('zlib')
csv = cc.find_library('csv', has_headers: 'csv.h')

has_daemon = get_option('daemon').allowed()
if has_daemon
  libpq = dependency('libpq', version: '>= 13', include_type: 'system')
  microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71')
  systemd = dependency('libsystemd')
endif

# By name, for their manual pages.
programs = {}

if has_daemon
  subdir('sql')
endif
subdir('lib')
subdir('cli')
if has_daemon
  subdir('api')
  subdir('daemon')
  subdir('systemd')
  subdir('tests')
endif
subdir('contrib')

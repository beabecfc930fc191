project('oopscope', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

if host_machine.system() != 'linux' or host_machine.cpu_family() != 'x86_64'
  error('oopscope runs on Linux x86-64 only, not on ' + host_machine.system() + ' ' + host_machine.cpu_family())
endif

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DOOPSCOPE_VERSION="@0@"'.format(meson.project_version()),
  '-mpopcnt', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', language: 'c')

# Loading the inspector's dozen libraries would take as long as attaching does, so by default they are linked in.
one_file = get_option('static')
static = one_file or not get_option('shared_libraries')
threads_dep = dependency('threads')
math_dep = cc.find_library('m')
glib_dep = dependency('glib-2.0', version: '>= 2.72', include_type: 'system')
check_dep = dependency('check', required: get_option('tests'))
javac = find_program('javac', required: get_option('oopvm'))

# The runtime's headers are the one thing that both programs share.
runtime_include = include_directories('runtime/include')

subdir('inspector')
subdir('tui')

if check_dep.found() and not one_file
  subdir('tests/unit')
endif

if javac.found() and not one_file
  subdir('runtime')
  if check_dep.found()
    subdir('tests/unit/runtime')
  endif
endif

if check_dep.found() and not one_file
  subdir('tests/fuzz')
endif
subdir('tui/manual')

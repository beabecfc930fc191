runtime_private_include = include_directories('.')
# Objects are raw memory that is read as many types.
runtime_c_args = ['-fno-strict-aliasing']

runtime_core = static_library('oopvm-core', files(
  ),
  c_args: runtime_c_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: [runtime_include, runtime_private_include],
  dependencies: [glib_dep, threads_dep])

# For the launcher and the tests, which use the internal headers.
runtime_dep = declare_dependency(
  link_with: runtime_core,
  compile_args: runtime_c_args,
  include_directories: [runtime_include, runtime_private_include],
  dependencies: [glib_dep, threads_dep])

subdir('lib')
subdir('classfile')
subdir('interp')
subdir('natives')
subdir('launcher')

inspector_sources += files('modules.c', 'pthreads.c', 'symbols.c', 'unwind.c')
inspector_deps += [
  # Debian's static libunwind is not position-independent.
  dependency('libunwind-generic', static: one_file, include_type: 'system'),
  cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h'),
]

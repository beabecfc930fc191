inspector_sources += files('modules.c', 'symbols.c', 'unwind.c')
inspector_deps += [
  dependency('libunwind-generic', static: static, include_type: 'system'),
  cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h'),
]

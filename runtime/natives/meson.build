natives_lib = static_library('oopvm-natives', files(
    'arrays.c',
    'classes.c',
    'math.c',
    'system.c',
    'table.c',
    'text.c',
    'threads.c',
    'traces.c',
  ),
  gnu_symbol_visibility: 'hidden',
  link_with: interp_lib,
  dependencies: [runtime_dep, math_dep])

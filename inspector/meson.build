inspector_sources = []
inspector_deps = [
  threads_dep, math_dep,
  dependency('glib-2.0', static: static, include_type: 'system'),
  dependency('jansson', static: static, include_type: 'system'),
  dependency('libdeflate', static: static, include_type: 'system'),
  dependency('libelf', static: static, include_type: 'system'),
]

# Each row of folders uses only the rows before it. A folder adds its sources, and any library that it needs.
foreach folder : [
  'base',
  'target', 'target/files', 'target/copy', 'target/native',
  'vm', 'vm/hidden', 'vm/oopvm', 'vm/metadata', 'vm/code', 'vm/stacks', 'vm/handles', 'vm/roots',
  'gc', 'gc/tracing',
  'analysis', 'analysis/roots', 'analysis/collections', 'analysis/strings',
  'analysis/graph', 'analysis/sql', 'analysis/waste',
  'export/classfile', 'export/writing', 'export/snapshot', 'export/hprof',
  'attach',
  'commands', 'commands/process', 'commands/objects', 'commands/metadata', 'commands/threads', 'commands/roots',
  'commands/memory', 'commands/graph', 'commands/queries', 'commands/dump', 'commands/watch', 'commands/control', 'commands/files',
]
  subdir(folder)
endforeach

inspector_include = [include_directories('.'), runtime_include]
liboopscope = static_library('oopscope', inspector_sources, include_directories: inspector_include,
  dependencies: inspector_deps)
inspector_dep = declare_dependency(link_with: liboopscope, include_directories: inspector_include,
  dependencies: inspector_deps)

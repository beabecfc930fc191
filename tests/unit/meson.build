unit_dep = declare_dependency(link_with: static_library('unit-main', 'main.c', dependencies: [check_dep, inspector_dep]),
  include_directories: '.', dependencies: [check_dep, tui_dep])

# Each folder adds its files to this list, by name without ".c".
unit_tests = []
foreach folder : ['core', 'metadata', 'threads', 'memory', 'files', 'screen', 'graph', 'tracing']
  subdir(folder)
endforeach

foreach name : unit_tests
  test(name, executable(name.underscorify(), name + '.c', dependencies: unit_dep), timeout: 120,
    env: {'VMSTRUCTS': meson.project_source_root() / 'tests/vmstructs'})
endforeach

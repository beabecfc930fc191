tui_sources = []
tui_deps = [inspector_dep]

# Each folder uses only those before it.
foreach folder : ['render', 'cli', 'script', 'screen']
  subdir(folder)
endforeach

libtui = static_library('tui', tui_sources, dependencies: tui_deps)
tui_dep = declare_dependency(link_with: libtui, include_directories: '.', dependencies: tui_deps)
oopscope = executable('oopscope', 'main.c', dependencies: tui_dep, link_args: one_file ? ['-static'] : [], install: true)

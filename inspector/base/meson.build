inspector_sources += files(
  'bulk.c',
  'cgroup.c',
  'error.c',
  'libelf_search.c',
  'parallel.c',
  'private_file.c',
  'text.c',
)

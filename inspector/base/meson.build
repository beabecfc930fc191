inspector_sources += files(
  'bulk.c',
  'cgroup.c',
  'cgroup_cpu.c',
  'cgroup_folders.c',
  'error.c',
  'libelf_search.c',
  'pacing.c',
  'parallel.c',
  'private_file.c',
  'text.c',
  'write_behind.c',
  'zstd_frames.c',
)

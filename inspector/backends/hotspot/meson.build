inspector_sources += files(
  'backend.c',
  'binding.c',
  'hotspot.c',
  'flags.c',
  'jdk_traits.c',
  'lock.c',
  'own_files.c',
  'perf.c',
  'perf_times.c',
  'schema.c',
  'thread.c',
)

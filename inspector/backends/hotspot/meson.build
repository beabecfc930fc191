inspector_sources += files(
  'backend.c',
  'binding.c',
  'ctype.c',
  'flags.c',
  'hotspot.c',
  'jdk_traits.c',
  'libjvm.c',
  'lock.c',
  'memory.c',
  'own_files.c',
  'schema.c',
  'thread.c',
)

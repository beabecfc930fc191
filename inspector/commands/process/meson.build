inspector_sources += files(
  'flags.c',
  'group.c',
  'heap.c',
  'ps.c',
  'regions.c',
)

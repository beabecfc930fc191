inspector_sources += files(
  'counters.c',
  'flags.c',
  'gc_times.c',
  'group.c',
  'heap.c',
  'name_pattern.c',
  'ps.c',
  'regions.c',
)

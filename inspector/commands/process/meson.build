inspector_sources += files(
  'counters.c',
  'gc_times.c',
  'group.c',
  'heap.c',
  'memory.c',
  'props.c',
  'ps.c',
  'regions.c',
)

inspector_sources += files(
  'arrivals.c',
  'conservative.c',
  'frozen_heap.c',
  'ghosts.c',
  'heap_view.c',
  'marks.c',
  'moves.c',
  'scan.c',
  'trace.c',
  'traced_walk.c',
)

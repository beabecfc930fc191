inspector_sources += files(
  'conservative.c',
  'frozen_heap.c',
  'heap_view.c',
  'marks.c',
  'moves.c',
  'trace.c',
  'traced_walk.c',
)

inspector_sources += files(
  'frozen_heap.c',
  'heap_view.c',
  'marks.c',
  'trace.c',
)

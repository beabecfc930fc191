inspector_sources += files(
  'numbering.c',
  'rooted_heap.c',
)

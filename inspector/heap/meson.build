inspector_sources += files(
  'census.c',
  'decoder.c',
  'heap_view.c',
  'shapes.c',
)

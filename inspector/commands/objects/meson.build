inspector_sources += files(
  'ages.c',
  'argument.c',
  'heapmap.c',
  'histo.c',
  'inspect.c',
  'inspection.c',
  'layout.c',
  'mark_view.c',
  'objects.c',
  'peek.c',
  'values.c',
  'walking.c',
)

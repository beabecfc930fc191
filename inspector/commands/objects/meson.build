inspector_sources += files(
  'ages.c',
  'group.c',
  'histo.c',
  'inspect.c',
  'layout.c',
  'mark.c',
  'mark_view.c',
  'objects.c',
  'values.c',
  'walking.c',
)

inspector_sources += files(
  'roots.c',
  'selection.c',
)

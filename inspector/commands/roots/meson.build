inspector_sources += files(
  'group.c',
  'roots.c',
  'selection.c',
)

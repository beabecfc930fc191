inspector_sources += files(
  'group.c',
  'handles.c',
  'roots.c',
  'selection.c',
)

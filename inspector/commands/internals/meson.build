inspector_sources += files(
  'vmstruct.c',
  'codecache.c',
  'handles.c',
)

inspector_sources += files(
  'vmstruct.c',
  'codecache.c',
  'flags.c',
  'handles.c',
  'mark.c',
)

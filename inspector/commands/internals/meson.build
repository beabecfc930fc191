inspector_sources += files(
  'vmstruct.c',
)

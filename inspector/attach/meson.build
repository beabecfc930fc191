inspector_sources += files(
  'discover.c',
  'open.c',
)

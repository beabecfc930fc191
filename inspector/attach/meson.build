inspector_sources += files(
  'discover.c',
  'freeze.c',
  'open.c',
)

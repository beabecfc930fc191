inspector_sources += files(
  'collection.c',
  'scans.c',
)

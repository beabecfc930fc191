inspector_sources += files(
  '../sighting.c',
  'collection.c',
  'scans.c',
)

inspector_sources += files(
  'blocks.c',
  'boxes.c',
  'classes.c',
  'hprof.c',
  'objects.c',
  'records.c',
  'roots.c',
  'survey.c',
)

inspector_sources += files(
  'boxes.c',
  'classes.c',
  'hprof.c',
  'objects.c',
  'records.c',
  'roots.c',
  'survey.c',
)

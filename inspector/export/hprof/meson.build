inspector_sources += files(
  'boxes.c',
  'classes.c',
  'hprof.c',
  'layout_facts.c',
  'objects.c',
  'records.c',
  'roots.c',
  'survey.c',
)

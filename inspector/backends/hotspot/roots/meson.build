inspector_sources += files(
  'class_roots.c',
  'roots.c',
  'stack_roots.c',
)

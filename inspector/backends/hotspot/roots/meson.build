inspector_sources += files(
  'class_roots.c',
  'holder.c',
  'roots.c',
  'stack_roots.c',
)

inspector_sources += files(
  'copy.c',
  'image.c',
  'plan.c',
  'spans.c',
)

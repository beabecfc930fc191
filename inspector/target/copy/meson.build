inspector_sources += files(
  'copy.c',
  'estimate.c',
  'image.c',
  'plan.c',
  'spans.c',
)

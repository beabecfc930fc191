inspector_sources += files(
  'header_batch.c',
  'plan.c',
  'starts.c',
  'walk.c',
  'window.c',
  'worker.c',
)

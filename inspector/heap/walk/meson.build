inspector_sources += files(
  'hops.c',
  'plan.c',
  'walk.c',
  'worker.c',
)

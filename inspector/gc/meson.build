inspector_sources += files(
  'g1.c',
  'layout.c',
  'parallel.c',
  'serial.c',
  'tlabs.c',
  'walk.c',
  'walk_plan.c',
  'walk_worker.c',
)

inspector_sources += files(
  'cms.c',
  'epsilon.c',
  'g1.c',
  'layout.c',
  'parallel.c',
  'serial.c',
  'shenandoah.c',
  'tlabs.c',
  'walk.c',
  'walk_hops.c', 'walk_plan.c',
  'walk_worker.c',
  'zgc.c',
)

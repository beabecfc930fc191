inspector_sources += files(
  'g1_marks.c',
  'numa.c',
  'shenandoah.c',
  'versions.c',
  'zgc.c',
  'zgc_holders.c',
)

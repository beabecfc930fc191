inspector_sources += files(
  'g1_marks.c',
  'versions.c',
)

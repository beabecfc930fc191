inspector_sources += files(
  'accumulation_points.c',
  'other_referrers.c',
  'suspects.c',
)

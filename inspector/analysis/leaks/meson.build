inspector_sources += files(
  'accumulation_points.c',
  'holder_phrase.c',
  'other_referrers.c',
  'suspects.c',
)

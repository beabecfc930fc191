inspector_sources += files(
  'areas.c',
  'heap_words.c',
  'locator.c',
  'residence.c',
)

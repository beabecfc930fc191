inspector_sources += files(
  'error.c',
  'parallel.c',
  'text.c',
)

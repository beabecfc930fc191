inspector_sources += files(
  'class.c',
  'classes.c',
  'code.c',
  'group.c',
  'loaders.c',
  'pool.c',
  'selection.c',
  'spelling.c',
)

inspector_sources += files(
  'exports.c',
  'process.c',
  'procfs.c',
  'reader.c',
  'refusal.c',
  'stopper.c',
  'target.c',
)

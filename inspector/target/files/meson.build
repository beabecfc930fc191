inspector_sources += files(
  'core.c',
  'file_kind.c',
  'manifest.c',
  'named_files.c',
)

inspector_sources += files(
  'checksums.c',
  'core.c',
  'file_kind.c',
  'manifest.c',
  'named_files.c',
)

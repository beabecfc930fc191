inspector_sources += files(
  'checksums.c',
  'core.c',
  'file_kind.c',
  'loading.c',
  'manifest.c',
  'named_files.c',
  'unpack.c',
)

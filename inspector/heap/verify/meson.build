inspector_sources += files(
  'uninitialised.c',
  'verify.c',
  'verify_scan.c',
)

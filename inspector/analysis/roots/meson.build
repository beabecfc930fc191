inspector_sources += files(
  'starts.c',
  'verify.c',
  'verify_scan.c',
)

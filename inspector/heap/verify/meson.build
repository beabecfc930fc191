inspector_sources += files(
  'starts.c',
  'unborn.c',
  'verify.c',
  'verify_scan.c',
)

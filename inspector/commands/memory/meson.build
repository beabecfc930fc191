inspector_sources += files(
  'mem.c',
  'pmap.c',
  'verify.c',
  'whatis.c',
)

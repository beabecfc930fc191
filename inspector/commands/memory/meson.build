inspector_sources += files(
  'group.c',
  'mem.c',
  'pmap.c',
  'verify.c',
  'whatis.c',
)

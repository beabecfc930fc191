inspector_sources += files(
  'exports.c',
  'hsperfdata.c',
  'oopvm_socket.c',
  'process.c',
  'procfs.c',
  'program_headers.c',
  'reader.c',
  'refusal.c',
  'segment.c',
  'stopper.c',
  'target.c',
)

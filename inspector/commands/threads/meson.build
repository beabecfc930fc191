inspector_sources += files(
  'capturing.c',
  'frames.c',
  'lock_table.c',
  'locks.c',
  'merging.c',
  'registers.c',
  'stack_text.c',
  'threads.c',
)

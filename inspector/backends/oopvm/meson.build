inspector_sources += files(
  'backend.c',
  'counters.c',
  'frames.c',
  'handles.c',
  'held.c',
  'memory.c',
)

inspector_sources += files(
  'control.c',
  'event_stream.c',
  'event_words.c',
  'events.c',
  'follow.c',
  'remote.c',
  'status.c',
)

inspector_sources += files(
  'handles.c',
  'hidden.c',
  'hotspot.c',
  'hotspot_slots.c',
  'oopvm.c',
  'references.c',
)

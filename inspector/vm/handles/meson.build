inspector_sources += files(
  'handles.c',
  'hidden.c',
  'hidden_method_types.c',
  'hidden_strings.c',
  'hotspot.c',
  'hotspot_slots.c',
  'oopvm.c',
  'references.c',
  'string_table.c',
)

inspector_sources += files(
  'archived_strings.c',
  'handles.c',
  'method_types.c',
  'storages.c',
  'string_table.c',
  'tables.c',
  'vm_slots.c',
)

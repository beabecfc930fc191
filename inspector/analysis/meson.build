inspector_sources += files(
  'address_sort.c',
  'ages.c',
  'class_match.c',
  'instances.c',
  'object_layout.c',
  'object_path.c',
  'object_token.c',
  'properties.c',
  'virtual_threads.c',
)

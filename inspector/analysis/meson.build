inspector_sources += files(
  'ages.c',
  'address_sort.c',
  'class_match.c',
  'instances.c',
  'object_layout.c',
  'object_path.c',
  'sighting.c',
  'virtual_threads.c',
)

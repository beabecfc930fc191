inspector_sources += files(
  'basic_type.c',
  'fields.c',
  'heap_layout.c',
  'instant.c',
  'klass.c',
  'loader.c',
  'mark.c',
  'oop.c',
  'references.c',
  'value.c',
  'vm.c',
)

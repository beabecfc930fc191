inspector_sources += files(
  'attributes.c',
  'bytecode.c',
  'class_info.c',
  'metaspace.c',
  'method.c',
  'offsets.c',
  'opcodes.c',
  'places.c',
  'pool.c',
  'pool_table.c',
  'proof.c',
  'rewritten.c',
)

inspector_sources += files(
  'bytecode.c',
  'class_info.c',
  'hidden.c',
  'method.c',
  'offsets.c',
  'opcodes.c',
  'pool.c',
  'pool_table.c',
  'proof.c',
  'rewritten.c',
)

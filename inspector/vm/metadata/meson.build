inspector_sources += files(
  'bytecode.c',
  'class_info.c',
  'hidden.c',
  'hidden_strings.c',
  'method.c',
  'offsets.c',
  'opcodes.c',
  'pool.c',
  'pool_table.c',
  'proof.c',
  'string_table.c',
)

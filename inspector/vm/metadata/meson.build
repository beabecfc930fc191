inspector_sources += files('bytecode.c', 'method.c', 'offsets.c', 'opcodes.c', 'pool.c')

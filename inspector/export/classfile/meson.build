inspector_sources += files('classfile.c', 'constants.c', 'hierarchy.c', 'stack_map.c')

inspector_sources += files('classfile.c', 'constants.c', 'frame.c', 'hierarchy.c', 'stack_map.c')

inspector_sources += files('group.c')

inspector_sources += files('dump.c')

inspector_sources += files('oopvm.c')

inspector_sources += files('held.c', 'oopvm.c')

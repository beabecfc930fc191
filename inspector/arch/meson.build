inspector_sources += files('arch.c', 'x86_64.c')

inspector_sources += files('blocks.c', 'spent.c')

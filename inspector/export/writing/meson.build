inspector_sources += files('blocks.c', 'releasing.c')

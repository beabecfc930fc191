inspector_sources += files('group.c', 'threshold.c', 'watch.c')

inspector_sources += files('threshold.c', 'watch.c')

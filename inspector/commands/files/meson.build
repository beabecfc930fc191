inspector_sources += files('snapshot.c', 'writing.c')

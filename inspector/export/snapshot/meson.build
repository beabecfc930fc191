inspector_sources += files('contents.c', 'snapshot.c')

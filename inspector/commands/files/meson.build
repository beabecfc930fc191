inspector_sources += files('live_snapshot.c', 'read_back.c', 'snapshot.c', 'writing.c')

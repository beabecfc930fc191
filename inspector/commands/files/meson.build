inspector_sources += files('group.c', 'snapshot.c', 'writing.c')

inspector_sources += files('sql.c', 'waste.c')

inspector_sources += files('sql.c')

inspector_sources += files('effects.c', 'type_flow.c')

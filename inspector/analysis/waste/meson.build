inspector_sources += files('measure.c', 'waste.c')

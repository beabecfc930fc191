inspector_sources += files('hits.c', 'search.c', 'text_pattern.c', 'windows.c')

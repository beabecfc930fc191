inspector_sources += files('code_cache.c', 'debug_info.c', 'embedded.c', 'hidden.c', 'offsets.c', 'oop_map.c')

inspector_sources += files('lock_table.c', 'thread_groups.c')

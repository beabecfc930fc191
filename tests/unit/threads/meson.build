unit_tests += ['threads/killed', 'threads/slot_types']

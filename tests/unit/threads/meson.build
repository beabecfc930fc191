unit_tests += ['threads/slot_types']

unit_tests += ['threads/killed', 'threads/slot_types']

# For tests/integration/test_freeze_and_thaw.py.
executable('single_steps', 'single_steps.c', dependencies: inspector_dep)

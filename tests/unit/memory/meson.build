unit_tests += ['memory/checks', 'memory/references']

# For tests/integration/test_roots.py.
executable('reachable', 'reachable.c', dependencies: inspector_dep)

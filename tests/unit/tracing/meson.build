unit_tests += ['tracing/colours', 'tracing/free_chunks']

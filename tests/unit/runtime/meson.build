runtime_tests = executable('test-runtime',
  runtime_api_sources,
  files(
    'support.c',
    'test_api.c',
    'test_control.c',
    'test_gc.c',
    'test_graphs.c',
    'test_klass.c',
    'test_locks.c',
    'test_segment.c',
  ),
  dependencies: [runtime_dep, check_dep])

# Sanitizers cannot see into GLib's own allocator.
foreach suite : ['api', 'control', 'gc', 'graphs', 'klass', 'locks', 'segment']
  test(suite, runtime_tests, env: ['CK_RUN_SUITE=' + suite, 'G_SLICE=always-malloc'],
    suite: 'runtime', timeout: 300)
endforeach
test('example', oopvm_example, args: ['30'], suite: 'runtime')

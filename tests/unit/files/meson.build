unit_tests += ['files/capture', 'files/copy', 'files/line', 'files/memory', 'files/quota', 'files/residence']

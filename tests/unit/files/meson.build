unit_tests += ['files/copy', 'files/line', 'files/memory', 'files/residence']

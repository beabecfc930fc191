unit_tests += ['screen/rows']

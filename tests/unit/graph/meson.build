unit_tests += ['graph/dominators']

unit_tests += ['metadata/opcodes', 'metadata/text_pattern']

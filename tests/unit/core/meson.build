unit_tests += ['core/marks', 'core/refusal', 'core/render', 'core/stopping']

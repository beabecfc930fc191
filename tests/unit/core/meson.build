unit_tests += ['core/marks', 'core/reader', 'core/refusal', 'core/render', 'core/scattered', 'core/stopping']

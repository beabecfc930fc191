unit_tests += ['core/bindings', 'core/marks', 'core/reader', 'core/refusal', 'core/render', 'core/scattered', 'core/stopping']

unit_tests += ['core/bindings', 'core/marks', 'core/proof', 'core/reader', 'core/refusal', 'core/render', 'core/scattered', 'core/stopping']

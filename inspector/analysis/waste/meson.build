inspector_deps += dependency('libdeflate', static: static, include_type: 'system')
inspector_sources += files('measure.c', 'waste.c')

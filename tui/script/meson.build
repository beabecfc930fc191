tui_sources += files(
  'prompt.c',
  'script.c',
  'source.c',
  'step.c',
)
tui_deps += dependency('libedit', static: static, include_type: 'system')
if static # libedit's pkg-config file leaves out what libbsd needs
  tui_deps += cc.find_library('md', static: true, required: false)
endif

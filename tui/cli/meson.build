tui_sources += files(
  'execute.c',
  'help.c',
  'interrupt.c',
  'output.c',
)

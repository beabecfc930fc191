tui_sources += files(
  'execute.c',
  'help.c',
)

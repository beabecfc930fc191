tui_sources += custom_target('fallback-terminfo', input: 'fallback.terminfo', output: 'fallback_terminfo.h',
  command: [find_program('embed-terminfo'), '@INPUT@'], capture: true)

tui_sources += files(
  'completion.c',
  'execute.c',
  'help.c',
  'interrupt.c',
  'meter.c',
  'output.c',
)

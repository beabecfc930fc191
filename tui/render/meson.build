tui_sources += files(
  'csv.c',
  'json.c',
  'render.c',
  'safe_text.c',
  'text.c',
)

inspector_sources += files(
  'inspector.c',
  'request.c',
  'result.c',
  'result_sort.c',
  'table.c',
)

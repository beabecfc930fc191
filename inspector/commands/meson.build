inspector_sources += files(
  'clhsdb.c',
  'completion.c',
  'damage.c',
  'inspector.c',
  'interval.c',
  'line.c',
  'name_pattern.c',
  'request.c',
  'result.c',
  'result_sort.c',
  'subject.c',
  'table.c',
)

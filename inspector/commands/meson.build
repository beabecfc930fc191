inspector_sources += files(
  'clhsdb.c',
  'completion.c',
  'damage.c',
  'document/document.c',
  'document/sort.c',
  'inspector.c',
  'interval.c',
  'line.c',
  'name_pattern.c',
  'request.c',
  'subject.c',
  'table.c',
)

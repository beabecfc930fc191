inspector_sources += files(
  'graph.c',
  'heap_source.c',
  'names.c',
  'node_sets.c',
  'numbering.c',
  'parallel_for.c',
  'referrers.c',
)

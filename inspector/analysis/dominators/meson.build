inspector_sources += files(
  'arcs.c',
  'children.c',
  'dfs_log.c',
  'dominator_tree.c',
  'retained_set.c',
  'semi_nca.c',
  'spanning_tree.c',
)

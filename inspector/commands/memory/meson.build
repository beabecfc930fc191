inspector_sources += files(
  'areas.c',
  'group.c',
  'heap_words.c',
  'locator.c',
  'locator_metadata.c',
  'mem.c',
  'pmap.c',
  'residence.c',
  'verify.c',
  'vmstruct.c',
  'vmstruct_value.c',
  'whatis.c',
)

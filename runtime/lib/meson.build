core_classes = custom_target('core-classes',
  output: 'core-classes.bin',
  depfile: 'core-classes.d',
  command: [find_program('pack.py'), javac, '@OUTPUT@', '@DEPFILE@'])

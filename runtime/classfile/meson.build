zip_dep = dependency('libzip', include_type: 'system')

classfile_lib = static_library('oopvm-classfile', files(
    'bytecode.c',
    'class_builder.c',
    'class_file.c',
    'class_path.c',
    'constant_pool.c',
    'descriptor.c',
    'jar.c',
    'modified_utf8.c',
    'stack_map.c',
    'verifier.c',
    'verifier_types.c',
    'verify_instruction.c',
  ),
  dependencies: [runtime_dep, zip_dep])

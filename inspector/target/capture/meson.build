inspector_sources += files(
  'block_hash.c',
  'capture.c',
  'journal.c',
  'replay.c',
)

# xxHash is compiled in from its header, since its static library is built for the oldest CPUs. Most of a pause passes
# here, so it is optimised in every build.
xxhash_dep = dependency('libxxhash', include_type: 'system').partial_dependency(compile_args: true, includes: true)
hash_kernels = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  hash_kernels += {'avx2': ['-mavx2']}
endif
foreach name, flags : hash_kernels
  inspector_deps += declare_dependency(link_with: static_library('hash_' + name, 'hash_kernel.c',
    c_args: [flags, '-DHASH_KERNEL=block_hash_' + name], include_directories: include_directories('../..'),
    dependencies: xxhash_dep, override_options: ['optimization=2']))
endforeach

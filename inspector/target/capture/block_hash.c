#include "target/capture/block_hash.h"

#include <glib.h>

HashKernel *hash_kernel_choose(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return block_hash_avx2;
#endif
    return block_hash_portable;
}

// GLib seeds each generator with 128 bits from the kernel.
HashSecret hash_secret_make(void) {
    g_autoptr(GRand) random = g_rand_new();
    HashSecret secret;
    for (size_t i = 0; i < sizeof secret.bytes; i++)
        secret.bytes[i] = g_rand_int(random);
    return secret;
}

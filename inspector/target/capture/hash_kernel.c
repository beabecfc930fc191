// Is compiled once for each instruction set, with HASH_KERNEL as the function's name.
#include "target/capture/block_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

__attribute__((flatten)) BlockHash HASH_KERNEL(const uint8_t *block, const HashSecret *secret) {
    XXH128_hash_t hash = XXH3_128bits_withSecret(block, JOURNAL_BLOCK_BYTES, secret->bytes, sizeof secret->bytes);
    return (BlockHash){hash.low64, hash.high64};
}

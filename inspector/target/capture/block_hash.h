// The hash by which a capture tells that a block has changed: XXH3's 128 bits, under a secret that the target cannot
// know.
#pragma once

#include "target/capture/journal_format.h"

typedef struct {
    uint64_t low, high;
} BlockHash;

typedef struct {
    uint8_t bytes[192];
} HashSecret;

// Hashes JOURNAL_BLOCK_BYTES.
typedef BlockHash HashKernel(const uint8_t *block, const HashSecret *secret);

// Both give the same hashes.
HashKernel block_hash_portable, block_hash_avx2;

// The fastest that this CPU can run.
HashKernel *hash_kernel_choose(void);
HashSecret hash_secret_make(void);

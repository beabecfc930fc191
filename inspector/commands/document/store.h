// The memory of a Document's cells and texts. It grows without moving, within the budget or else in a scratch folder.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Store Store;

// `scratch` may be NULL.
Store *store_new(const char *scratch);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

// Bytes that last as long as the store, aligned for a Cell. NULL once it has failed, which spends the budget.
void *store_take(Store *store, size_t size);
const char *store_scratch(const Store *store);
// Why it has failed, or NULL.
const GError *store_failure(const Store *store);

// A piece of text that is only to be printed. Long listings repeat themselves, so a large store compresses it.
typedef struct Packed {
    struct Packed *next; // for the caller
    size_t length, stored_length;
    char stored[];
} Packed;

// NULL once the store has failed.
Packed *store_pack(Store *store, const char *text, size_t length);
// Appends the text of this one piece. Any thread may call it.
void packed_append(const Packed *packed, GString *out);

// Which values have just changed.
#pragma once

#include "screen/sample.h"

// Flashes, keyed by any text that identifies a row.
typedef struct {
    GHashTable *until;
} Flashes;

// Starts a flash for each row whose cells differ from those of the row with the same `key` in `before`.
void flashes_compare(Flashes *flashes, Sample *before, Sample *after, const char *key,
                     bool (*differ)(const Row *before, const Row *after));
void flash_start(Flashes *flashes, const char *name);
bool flash_is_on(const Flashes *flashes, const char *name);
bool row_flashes(const Flashes *flashes, const Row *row, const char *key);
void flashes_clear(Flashes *flashes);

// Filtering and sorting a sample of any size.
#pragma once

#include "screen/sample.h"

#include <stdatomic.h>

// The rows that hold the filter's text, sorted by the key; each may be NULL. Gives up once `cancelled` is set.
Sample *sample_arrange(Sample *sample, const char *filter, const char *key, bool reverse, const atomic_bool *cancelled,
                       GError **error);

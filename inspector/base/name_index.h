// Finds the entries of a short table by name. Attaching makes several such tables and asks each a few dozen times, so
// building a GHashTable would cost far more than all the searches.
#pragma once

#include <glib.h>

typedef struct NameIndex NameIndex;

// Each entry starts with a pointer to its name. The array must not change while the index is used; g_free frees that.
NameIndex *name_index_new(const GArray *entries);
// The first entry of that name, or NULL.
const void *name_index_find(const NameIndex *index, const char *name);

// Finds the java.lang.Strings whose text matches a pattern, at the pace of a heap walk.
#pragma once

#include "analysis/strings/hits.h"
#include "analysis/strings/text_pattern.h"
#include "heap/census.h"

typedef struct {
    const TextPattern *pattern;
    uint64_t width; // the most characters to keep of each text; 0 for all
} StringQuery;

// Both fill zeroed `hits`: from the whole heap (see heap_walk), or from the strings at these addresses.
bool strings_search_heap(Vm *vm, const StringQuery *query, SpaceSet spaces, StringHits *hits, Census *census,
                         GError **error);
bool strings_search_among(Vm *vm, const StringQuery *query, const GArray *addresses, StringHits *hits, GError **error);

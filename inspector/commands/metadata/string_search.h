// Finds the java.lang.Strings whose text matches a pattern, at the pace of a heap walk.
#pragma once

#include "commands/metadata/text_pattern.h"
#include "gc/walk.h"

typedef struct {
    Address address;
    const char *text; // UTF-8 without an ending NUL, in StringHits.blocks
    uint32_t bytes;   // of that text
    uint32_t length;  // the string's, in characters
} StringHit;

typedef struct {
    StringHit *items; // by address once a search has ended
    size_t count, capacity;
    GSList *blocks;
    uint64_t searched, unreadable;
} StringHits;

void string_hits_clear(StringHits *hits);

typedef struct {
    const TextPattern *pattern;
    uint64_t width; // the most characters to keep of each text; 0 for all
} StringQuery;

// Both fill zeroed `hits`: from the whole heap (see heap_walk), or from the strings at these addresses.
bool strings_search_heap(Vm *vm, const StringQuery *query, SpaceSet spaces, StringHits *hits, Census *census,
                         GError **error);
bool strings_search_among(Vm *vm, const StringQuery *query, const GArray *addresses, StringHits *hits, GError **error);

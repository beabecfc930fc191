// Many paths merged into one tree of patterns, such as Shop.CUSTOMERS.table[*].value. Indices are dropped, and a path
// that comes round to the same class again, as along a list, is folded. Patterns are told apart by names alone, so one
// tree can take the objects of two graphs.
#pragma once

#include "analysis/graph/route.h"

enum { HOLDER_SIDES = 2 };
#define MIRROR_PREFIX "class " // a mirror goes by the class that it stands for

typedef struct {
    uint32_t parent; // an earlier pattern; NO_STEP for a root's
    uint32_t depth;
    const char *step; // "Shop", ".table", "[*]", "<jni-global>"; interned, as is the class
    const char *class_name;
    Tally tallies[HOLDER_SIDES]; // the objects that were counted here
    Address example;             // the first of them, on the last side that had any
} Holder;

typedef struct Holders Holders;

Holders *holders_new(void);
void holders_free(Holders *holders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holders, holders_free)

// Counts, on one side, each of the steps' nodes that has a bit in `counted`, or all if that is NULL. It uses the steps
// up. False if it was cancelled.
bool holders_add(Holders *holders, Graph *graph, Steps *steps, const uint64_t *counted, unsigned side, GError **error);

uint32_t holders_count(const Holders *holders);
const Holder *holders_get(const Holders *holders, uint32_t index);

// Appends the whole pattern.
void holders_append_path(const Holders *holders, uint32_t index, GString *out);

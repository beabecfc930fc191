// Where in the dominator tree memory piles up: the places below which it spreads out over many objects.
#pragma once

#include "analysis/graph/graph.h"

typedef struct {
    Rank *members; // in order: one object, or many of one class; none dominates another
    uint32_t count;
    Rank largest; // of the members
    uint64_t largest_bytes;
    Tally retained; // by all of them
    Rank holder;    // for many: the object that dominates them all, or ROOT_RANK
    Rank inner;     // where a member keeps a class loader alive: the pile beyond that; else ROOT_RANK
} Pile;

// The Piles that are worth a look, in no order. `large` is the least that one object must retain to stand for itself;
// smaller ones are taken together with others of their class.
GPtrArray *piles_find(Graph *graph, const DominatorTree *tree, uint64_t large);

Pile *pile_new(Rank holder);
void pile_free(void *pile);

// One object may have millions of children, so this makes no call but to double the room.
ALWAYS_INLINE void pile_add(Pile *pile, const DominatorTree *tree, Rank member) {
    uint64_t bytes = tree_retained(tree, member);
    if (G_UNLIKELY(!(pile->count & (pile->count - 1))))
        pile->members = g_renew(Rank, pile->members, MAX(2UL * pile->count, 1));
    pile->members[pile->count++] = member;
    pile->retained.instances += tree_end(tree, member) - member;
    pile->retained.bytes += bytes;
    if (G_UNLIKELY(bytes > pile->largest_bytes)) {
        pile->largest = member;
        pile->largest_bytes = bytes;
    }
}

// True if the holder refers to the object itself; for ROOT_RANK, if a root does.
bool rank_is_held_by(Graph *graph, Rank rank, Rank holder);

// True for a class loader, but for those that the JDK's reflection makes by the thousand.
bool klass_is_loader(Vm *vm, const Klass *klass);

// Where in the dominator tree memory accumulates: the places below which it spreads out over many objects.
#pragma once

#include "analysis/dominators/dominator_tree.h"

typedef struct {
    Rank *members; // in order: one object, or many of one class; none dominates another
    uint32_t count;
    Rank largest; // of the members
    uint64_t largest_bytes;
    Tally retained; // by all of them
    Rank holder;    // for many: the object that dominates them all, or ROOT_RANK
    Rank inner;     // where a member keeps a class loader alive: the accumulation point beyond that; else ROOT_RANK
} AccumulationPoint;

// The AccumulationPoints that are worth a look, in no order. `large` is the least that one object must retain to be a
// point of its own; smaller ones are taken together with others of their class.
GPtrArray *accumulation_points_find(Graph *graph, uint64_t large);

AccumulationPoint *accumulation_point_new(Rank holder);
void accumulation_point_free(void *point);

// One object may have millions of children, so this makes no call but to double the array.
ALWAYS_INLINE void accumulation_point_add(AccumulationPoint *point, const DominatorTree *tree, Rank member) {
    uint64_t bytes = tree_retained(tree, member);
    if (G_UNLIKELY(!(point->count & (point->count - 1))))
        point->members = g_renew(Rank, point->members, MAX(2UL * point->count, 1));
    point->members[point->count++] = member;
    tally_add(&point->retained, (Tally){tree_end(tree, member) - member, bytes});
    if (G_UNLIKELY(bytes > point->largest_bytes)) {
        point->largest = member;
        point->largest_bytes = bytes;
    }
}

// True if the holder refers to the object itself; for ROOT_RANK, if a root does.
bool rank_is_held_by(Graph *graph, Rank rank, Rank holder);

// True for a class loader, except those that the JDK's reflection makes by the thousand.
bool klass_is_loader(Vm *vm, const Klass *klass);

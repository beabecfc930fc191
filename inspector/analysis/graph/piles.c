// From the top of the tree, follow the child that retains nearly everything. Where none does, the object is either a
// container, which is the pile, or has several things in it, and each of those is followed in turn.
#include "analysis/graph/piles.h"

#include "analysis/graph/owners.h"

enum {
    LONGEST_TRAIL = 64,
    NEARLY_ALL_PERCENT = 80,
    OUTLIER_FACTOR = 10,   // over the mean of its siblings: such an element is a matter of its own
    GROUP_DIVISOR = 5,     // a group may be this much smaller than `large`, since like piles are merged later
    MOST_FOLLOWED = 10000, // the members of a larger group are small, so there is nothing below them
    LEAST_CONTAINER_OBJECTS = 16,
};

typedef struct {
    Graph *graph;
    const DominatorTree *tree;
    uint64_t large;
    GPtrArray *piles;
    GArray *pending; // of Rank: large objects that are still to be followed
} Finder;

Pile *pile_new(Rank holder) {
    Pile *pile = g_new(Pile, 1);
    *pile = (Pile){.holder = holder};
    return pile;
}

void pile_free(void *pile) {
    g_free(((Pile *)pile)->members);
    g_free(pile);
}

bool klass_is_loader(Vm *vm, const Klass *klass) {
    return klass_extends(vm, klass, "java.lang.ClassLoader") && !g_str_has_suffix(klass->name, "DelegatingClassLoader");
}

bool rank_is_held_by(Graph *graph, Rank rank, Rank holder) {
    const Node *nodes = graph->tree->nodes;
    const Root *root = holder == ROOT_RANK ? graph_root(graph, nodes[rank]) : NULL;
    return holder == ROOT_RANK ? root && !root->weak
                               : graph_edge_between(graph, nodes[holder], nodes[rank]).to != NO_NODE;
}

static const Klass *klass_of(const Finder *finder, Rank rank) {
    return klass_by_index(finder->graph->vm, finder->tree->types[rank]);
}

// NULL for any other object than the mirror of a class.
static const Klass *mirrored_by(const Finder *finder, Rank rank) {
    if (klass_of(finder, rank)->kind != KLASS_MIRROR)
        return NULL;
    Oop mirror = graph_oop(finder->graph, finder->tree->nodes[rank]);
    return mirror_klass(finder->graph->vm, &mirror);
}

typedef struct {
    Rank heaviest; // ROOT_RANK if there is no child
    uint64_t heaviest_bytes, count;
} Children;

static Children children_survey(const DominatorTree *tree, Rank rank) {
    Children children = {0};
    for (Rank child = rank + 1; child < tree_end(tree, rank); child = tree_end(tree, child), children.count++) {
        uint64_t bytes = tree_retained(tree, child);
        if (bytes > children.heaviest_bytes) {
            children.heaviest = child;
            children.heaviest_bytes = bytes;
        }
    }
    return children;
}

// A chain of objects, each of which the one before dominates.
typedef struct {
    Rank ranks[LONGEST_TRAIL];
    unsigned length;
    Children children; // of the last
    Rank beyond;       // the mirror or loader at which it ended, or ROOT_RANK
} Trail;

static Rank trail_end(const Trail *trail) {
    return trail->ranks[trail->length - 1];
}

// True if the object is a loader, or the mirror of a class whose loader lives only through `holder`.
static bool leads_to_loader(const Finder *finder, Rank holder, Rank rank) {
    const Klass *mirrored = mirrored_by(finder, rank);
    if (!mirrored)
        return klass_is_loader(finder->graph->vm, klass_of(finder, rank));
    Node loader = graph_loader_of(finder->graph, mirrored);
    if (loader == NO_NODE || tree_reach(finder->tree, loader) != REACH_STRONG)
        return false;
    return tree_rank(finder->tree, loader) > holder && tree_rank(finder->tree, loader) < tree_end(finder->tree, holder);
}

static void trail_descend(const Finder *finder, Rank start, bool stops_at_loader, Trail *trail) {
    const DominatorTree *tree = finder->tree;
    trail->length = 0;
    trail->beyond = ROOT_RANK;
    for (Rank rank = start;; rank = trail->children.heaviest) {
        trail->ranks[trail->length++] = rank;
        trail->children = children_survey(tree, rank);
        Rank next = trail->children.heaviest;
        uint64_t rest = tree_retained(tree, rank) - tree_size(tree, rank) - trail->children.heaviest_bytes;
        if (trail->children.heaviest_bytes * 100 < tree_retained(tree, rank) * NEARLY_ALL_PERCENT ||
            (rest >= finder->large && tree->types[next] != tree->types[rank]) || trail->length == LONGEST_TRAIL)
            return;
        if (stops_at_loader && leads_to_loader(finder, rank, next)) {
            trail->beyond = next;
            if (mirrored_by(finder, next) != klass_of(finder, rank)) // a field holds it, so it has a path of its own
                trail->ranks[trail->length++] = next;
            return;
        }
    }
}

// Along a list each node retains nearly all that the one before does, so the trail has run into it. True if it has gone
// back to the head.
static bool trail_leave_list(const Finder *finder, Trail *trail) {
    const DominatorTree *tree = finder->tree;
    Rank end = trail_end(trail);
    for (unsigned i = 0; i + 1 < trail->length; i++) {
        bool has_dwindled = tree_retained(tree, trail->ranks[i]) * 9 > tree_retained(tree, end) * 10;
        if (tree->types[trail->ranks[i]] == tree->types[end] && (has_dwindled || trail->length == LONGEST_TRAIL)) {
            trail->length = i + 1;
            return true;
        }
    }
    return trail->length == LONGEST_TRAIL;
}

static bool is_jdk_collection(const Klass *klass) {
    return g_str_has_prefix(klass->name, "java.util.") && klass->kind != KLASS_ARRAY;
}

// True where people think of the two as one, such as a HashMap and its table.
static bool is_part_of(const Klass *part, const Klass *whole) {
    bool whole_is_nested = strchr(whole->name, '$');
    if (part->kind == KLASS_ARRAY)
        return g_str_has_prefix(whole->name, "java.") && whole->kind == KLASS_INSTANCE &&
               (!whole_is_nested || g_str_has_suffix(whole->name, "Map"));
    if (!is_jdk_collection(part) || !is_jdk_collection(whole))
        return false;
    return (strchr(part->name, '$') && !whole_is_nested) || g_str_has_suffix(whole->name, "Set") ||
           g_str_has_suffix(whole->name, "$KeySetView") || g_str_equal(whole->name, "java.util.Properties") ||
           g_str_has_prefix(whole->name, "java.util.Collections$");
}

static void trail_leave_parts(const Finder *finder, Trail *trail) {
    while (trail->length > 1 &&
           is_part_of(klass_of(finder, trail_end(trail)), klass_of(finder, trail->ranks[trail->length - 2])))
        trail->length--;
}

// True if the trail's end holds several things that are better looked at one by one.
static bool holds_several(const Finder *finder, const Trail *trail) {
    Rank rank = trail_end(trail);
    const Klass *klass = klass_of(finder, rank);
    Children children = trail->children;
    if (children.heaviest_bytes < finder->large || klass_of(finder, children.heaviest) == klass)
        return false;
    if (klass->kind != KLASS_ARRAY && !is_jdk_collection(klass))
        return true;
    uint64_t others = tree_retained(finder->tree, rank) - children.heaviest_bytes;
    return !is_part_of(klass_of(finder, children.heaviest), klass) &&
           children.heaviest_bytes * (children.count - 1) >= others * OUTLIER_FACTOR;
}

// The pile at or below an object, where that is taken as one thing.
static Rank pile_below(const Finder *finder, Rank start, bool stops_at_loader, Trail *trail) {
    trail_descend(finder, start, stops_at_loader, trail);
    if (!trail->beyond) {
        trail_leave_list(finder, trail);
        trail_leave_parts(finder, trail);
    }
    return trail_end(trail);
}

// Twenty threads that each hold a list are twenty lists. But a thousand Orders that each hold an array are Orders.
// And sessions that several collections share are sessions, since it is those holders that must let go.
static Pile *group_refine(const Finder *finder, Pile *group) {
    const DominatorTree *tree = finder->tree;
    Trail trail;
    Rank typical = pile_below(finder, group->largest, true, &trail);
    const Klass *klass = klass_of(finder, group->largest);
    if (group->count > MOST_FOLLOWED || typical == group->largest || klass->kind == KLASS_MIRROR ||
        klass_is_loader(finder->graph->vm, klass))
        return group;
    if (!trail.beyond && !klass_extends(finder->graph->vm, klass, "java.lang.Thread") &&
        (tree_end(tree, typical) - typical < LEAST_CONTAINER_OBJECTS ||
         (graph_loader_of(finder->graph, klass) != NO_NODE &&
          !rank_is_held_by(finder->graph, group->largest, group->holder))))
        return group;
    Pile *refined = pile_new(ROOT_RANK);
    for (guint i = 0; i < group->count; i++) {
        Rank end = pile_below(finder, group->members[i], true, &trail);
        if (g_str_equal(klass_of(finder, end)->name, klass_of(finder, typical)->name))
            pile_add(refined, tree, end);
    }
    bool is_better = refined->retained.bytes * 3 >= group->retained.bytes * 2;
    pile_free(is_better ? group : refined);
    return is_better ? refined : group;
}

// Objects are alike if their classes have one name, whatever their loaders; mirrors if their own classes do.
typedef struct {
    Rank holder;
    GPtrArray *piles; // in the order of their first members
    GHashTable *by_name;
    Pile **by_type;
} Groups;

static Pile *group_find(const Finder *finder, const Groups *groups, Rank rank) {
    const Klass *mirrored = mirrored_by(finder, rank);
    char *name = g_strconcat(mirrored ? "class " : "", (mirrored ?: klass_of(finder, rank))->name, NULL);
    Pile *pile = g_hash_table_lookup(groups->by_name, name);
    if (!pile)
        g_ptr_array_add(groups->piles, pile = pile_new(groups->holder));
    g_hash_table_insert(groups->by_name, name, pile);
    if (klass_of(finder, rank)->kind != KLASS_MIRROR)
        groups->by_type[finder->tree->types[rank]] = pile;
    return pile;
}

// Queues the large children, and makes piles of the small ones that are alike. Returns the bytes of both.
static uint64_t children_split(Finder *finder, Rank rank) {
    const DominatorTree tree = *finder->tree;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree Pile **by_type = g_new0(Pile *, klass_count(finder->graph->vm));
    g_autoptr(GPtrArray) piles = g_ptr_array_new();
    Groups groups = {rank, piles, by_name, by_type};
    uint64_t explained = 0;
    for (Rank child = rank + 1, end = tree_end(&tree, rank); child < end; child = tree_end(&tree, child)) {
        uint64_t bytes = tree_retained(&tree, child);
        if (G_LIKELY(bytes < finder->large)) {
            pile_add(by_type[tree.types[child]] ?: group_find(finder, &groups, child), &tree, child);
            continue;
        }
        g_array_append_vals(finder->pending, &(Rank){child}, 1);
        explained += bytes;
    }
    for (guint i = 0; i < piles->len; i++) {
        Pile *pile = piles->pdata[i];
        bool counts = pile->retained.bytes >= finder->large / GROUP_DIVISOR;
        explained += counts ? pile->retained.bytes : 0;
        if (counts && pile->count > 1) {
            g_ptr_array_add(finder->piles, group_refine(finder, pile));
            continue;
        }
        if (counts)
            g_array_append_val(finder->pending, pile->largest);
        pile_free(pile);
    }
    return explained;
}

static void object_follow(Finder *finder, Rank start) {
    Trail trail;
    trail_descend(finder, start, true, &trail);
    Rank beyond = trail.beyond;
    if (!beyond && !trail_leave_list(finder, &trail)) {
        bool is_class =
            klass_of(finder, trail_end(&trail))->kind == KLASS_MIRROR && trail.children.count > LEAST_CONTAINER_OBJECTS;
        if ((is_class || holds_several(finder, &trail)) && children_split(finder, trail_end(&trail)))
            return;
    }
    if (!beyond)
        trail_leave_parts(finder, &trail);
    Pile *pile = pile_new(ROOT_RANK);
    pile_add(pile, finder->tree, trail_end(&trail));
    pile->inner = beyond ? pile_below(finder, beyond, false, &trail) : ROOT_RANK;
    g_ptr_array_add(finder->piles, pile);
}

GPtrArray *piles_find(Graph *graph, const DominatorTree *tree, uint64_t large) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Rank));
    Finder finder = {graph, tree, MAX(large, GROUP_DIVISOR), g_ptr_array_new_with_free_func(pile_free), pending};
    children_split(&finder, ROOT_RANK);
    for (guint i = 0; i < pending->len && !graph->vm->progress->cancelled; i++)
        object_follow(&finder, g_array_index(pending, Rank, i));
    return finder.piles;
}

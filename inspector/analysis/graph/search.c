#include "analysis/graph/search.h"

enum { BATCH = 32, RECENT = 64, LEAST_STEPS = 8192, MOST_GROWTH = 2 << 20 };

typedef struct {
    Position position;
    uint32_t from;
} Deferred;

typedef struct {
    const GraphSource *source;
    const SearchQuery *query;
    Steps *steps;
    Bulk unseen; // by Position
    Links links;
    Position recent[RECENT]; // of the last steps, which in a long list saves working each out from its node
    uint64_t missing;        // targets still to be found
    Strength strength;       // the weakest that is being followed
    GArray *weaker[STRENGTH_PHANTOM + 1]; // of Deferred
    GArray *skirted;                      // of step indices
    GError *error;
} Breadth;

static void breadth_clear(Breadth *breadth) {
    bulk_clear(&breadth->unseen);
    links_clear(&breadth->links);
    for (size_t i = 0; i < G_N_ELEMENTS(breadth->weaker); i++)
        g_array_unref(breadth->weaker[i]);
    g_array_unref(breadth->skirted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Breadth, breadth_clear)

void steps_clear(Steps *steps) {
    bulk_clear(&steps->bulk);
    *steps = (Steps){0};
}

uint32_t steps_find(const Steps *steps, Node node) {
    for (size_t i = steps->count; i-- > 0;)
        if (steps->steps[i].node == node)
            return i;
    return NO_STEP;
}

static bool steps_grow(Breadth *breadth) {
    Steps *steps = breadth->steps;
    size_t capacity = steps->count + CLAMP(steps->count, LEAST_STEPS, MOST_GROWTH);
    if (breadth->error ||
        !bulk_resize(&steps->bulk, capacity * sizeof(Step), breadth->source->scratch, &breadth->error))
        return false;
    steps->steps = steps->bulk.data;
    return true;
}

ALWAYS_INLINE void step_take(Breadth *breadth, Position position, uint32_t from) {
    Steps *steps = breadth->steps;
    uint64_t *unseen = breadth->unseen.data;
    if (!bit_test(unseen, position) || (steps->count * sizeof(Step) == steps->bulk.size && !steps_grow(breadth)))
        return;
    unseen[position / 64] &= ~(1ULL << position % 64);
    Node node = numbering_rank(breadth->source->numbering, position);
    breadth->recent[steps->count % RECENT] = position;
    steps->steps[steps->count++] = (Step){node, from};
    breadth->missing -= breadth->missing && breadth->query->targets && bit_test(breadth->query->targets, node);
}

ALWAYS_INLINE void links_follow(Breadth *breadth, const Links *links, uint32_t from) {
    for (size_t i = 0; i < links->count; i++) {
        Strength strength = link_strength(links->items[i]);
        Position position = link_position(links->items[i]);
        if (G_UNLIKELY(strength != STRENGTH_STRONG) && !(breadth->query->follow >> strength & 1))
            continue;
        if (strength <= breadth->strength)
            step_take(breadth, position, from);
        else
            g_array_append_vals(breadth->weaker[strength], &(Deferred){position, from}, 1);
    }
}

static bool is_over(const Breadth *breadth) {
    return !breadth->missing || breadth->error || breadth->source->progress->cancelled;
}

ALWAYS_INLINE void step_expand(Breadth *breadth, uint32_t index, Position position) {
    uint32_t resume = 0;
    do {
        resume = breadth->source->references(breadth->source, position, resume, &breadth->links);
        links_follow(breadth, &breadth->links, index);
    } while (resume && breadth->missing);
}

static void level_expand(Breadth *breadth, size_t first, size_t end) {
    const SearchQuery *query = breadth->query;
    const GraphSource *source = breadth->source;
    const Steps *steps = breadth->steps;
    Position positions[BATCH];
    for (size_t count; !is_over(breadth) && (count = MIN(end - first, BATCH)); first += count) {
        bool is_recent = steps->count - first <= RECENT;
        for (size_t i = 0; i < count; i++)
            positions[i] = is_recent ? breadth->recent[(first + i) % RECENT]
                                     : numbering_position(source->numbering, steps->steps[first + i].node);
        for (size_t i = 0; i < count && !is_recent && source->prefetch; i++)
            source->prefetch(source, positions[i], 1);
        for (uint32_t index = first; index < first + count; index++) {
            if (query->skirts_targets && bit_test(query->targets, steps->steps[index].node))
                g_array_append_val(breadth->skirted, index);
            else
                step_expand(breadth, index, positions[index - first]);
        }
    }
    atomic_store_explicit(&source->progress->done, end, memory_order_relaxed);
}

// Takes up what was put off. False if nothing was.
static bool frontier_renew(Breadth *breadth) {
    if (breadth->skirted->len) {
        for (guint i = 0; i < breadth->skirted->len; i++) {
            uint32_t index = g_array_index(breadth->skirted, uint32_t, i);
            step_expand(breadth, index,
                        numbering_position(breadth->source->numbering, breadth->steps->steps[index].node));
        }
        g_array_set_size(breadth->skirted, 0);
        return true;
    }
    if (breadth->strength == STRENGTH_PHANTOM)
        return false;
    const GArray *weaker = breadth->weaker[++breadth->strength];
    for (guint i = 0; i < weaker->len; i++)
        step_take(breadth, g_array_index(weaker, Deferred, i).position, g_array_index(weaker, Deferred, i).from);
    return true;
}

bool steps_search(const GraphSource *source, const SearchQuery *query, Steps *steps, GError **error) {
    g_auto(Breadth) breadth = {source, query, steps, .missing = query->targets ? query->wanted : 1,
                               .skirted = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (size_t i = 0; i < G_N_ELEMENTS(breadth.weaker); i++)
        breadth.weaker[i] = g_array_new(FALSE, FALSE, sizeof(Deferred));
    if (!numbering_copy_starts(source->numbering, &breadth.unseen, source->scratch, error))
        return false;
    progress_begin(source->progress, "searching for paths", source->numbering->count);
    links_follow(&breadth, query->roots, NO_STEP);
    const Links *late = query->late_roots;
    for (size_t first = 0, level = 0; !is_over(&breadth); level++) {
        if (late && (level == query->delay || first == steps->count))
            links_follow(&breadth, g_steal_pointer(&late), NO_STEP);
        size_t end = steps->count;
        if (first < end)
            level_expand(&breadth, first, end);
        else if (!frontier_renew(&breadth))
            break;
        first = end;
    }
    if (!breadth.error)
        return progress_check(source->progress, error);
    g_propagate_error(error, breadth.error);
    return false;
}

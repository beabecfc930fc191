#include "analysis/graph/search.h"

enum { LEAST_STEPS = 8192, MOST_GROWTH = 2 << 20, SKIRTED = 1 };

bool search_prepare(Search *search, const GraphSource *source, GError **error) {
    return bulk_resize(&search->target_bits, source->numbering->starts.size, source->scratch, error);
}

void search_clear(Search *search) {
    bulk_clear(&search->bulk);
    bulk_clear(&search->target_bits);
    numbering_clear(&search->targets);
    bulk_clear(&search->ends);
}

// Goes through the targets as the frontier comes upon them.
typedef struct {
    NodeCursor cursor;
    Position first; // that has not been seen
    Node count;     // from that one on
} Missing;

ALWAYS_INLINE bool targets_are_missing(Missing *missing, const Frontier *frontier) {
    while (missing->count && !frontier_is_new(frontier, missing->first))
        if (--missing->count)
            missing->first = nodes_next(&missing->cursor);
    return missing->count;
}

// True if any reference may lead to a new object.
ALWAYS_INLINE bool references_offer(Frontier *frontier, Position object, uint32_t step, Links *links,
                                    Missing *missing) {
    bool leads_on = false;
    uint32_t resume = 0;
    do {
        resume = frontier->source->references(frontier->source, object, resume, links);
        for (const Link *link = links->items, *end = link + links->count; link < end; link++)
            leads_on |= frontier_offer(frontier, (Arrival){link_position(*link), 0, step}, link_strength(*link));
    } while (resume && targets_are_missing(missing, frontier));
    return leads_on;
}

static bool steps_grow(Search *search, const char *scratch, GError **error) {
    size_t capacity = search->count + CLAMP(search->count, LEAST_STEPS, MOST_GROWTH);
    if (!bulk_resize(&search->bulk, capacity * sizeof(Step), scratch, error))
        return false;
    search->steps = search->bulk.data;
    return true;
}

// Once all targets have been seen, it only waits for them to arrive.
static bool targets_await(Search *search, Frontier *frontier, bool skirts_targets, GError **error) {
    const GraphSource *source = frontier->source;
    const Numbering numbering = *source->numbering;
    const Numbering targets = search->targets;
    LastStep *ends = search->ends.data;
    g_auto(Links) links = {0};
    Missing missing = {nodes_from(&targets, 0), .count = targets.count};
    missing.first = nodes_next(&missing.cursor);
    Node awaited = targets.count;
    for (Arrival arrival; awaited && frontier_next(frontier, &arrival);) {
        Position ahead = frontier_ahead(frontier);
        __builtin_prefetch(&targets.words[ahead / 64]);
        if (G_UNLIKELY(bit_test(targets.words, arrival.position)) && arrival.label != SKIRTED) {
            ends[numbering_rank(&targets, arrival.position)] = (LastStep){arrival.from, true};
            awaited--;
            if (skirts_targets) {
                frontier_put_off(frontier, (Arrival){arrival.position, SKIRTED, arrival.from});
                continue;
            }
        }
        if (!targets_are_missing(&missing, frontier))
            continue;
        __builtin_prefetch(&numbering.words[ahead / 64]);
        __builtin_prefetch(&numbering.ranks[ahead / 64]);
        if (ahead - arrival.position > NEARBY_POSITIONS && source->prefetch)
            source->prefetch(source, ahead, 1);
        if (!references_offer(frontier, arrival.position, search->count, &links, &missing))
            continue;
        if (search->count * sizeof(Step) == search->bulk.size && !steps_grow(search, source->scratch, error))
            return false;
        search->steps[search->count++] = (Step){numbering_rank(&numbering, arrival.position), arrival.from};
    }
    return frontier_check(frontier, error);
}

bool search_run(Search *search, const GraphSource *source, const SearchRoots *roots, bool skirts_targets,
                GError **error) {
    if (!numbering_init(&search->targets, &search->target_bits, source->scratch, error) ||
        !bulk_resize(&search->ends, search->targets.count * sizeof(LastStep), source->scratch, error))
        return false;
    g_auto(Frontier) frontier = {0};
    return !search->targets.count || (frontier_init(&frontier, source, roots, FOLLOW_ALL, error) &&
                                      targets_await(search, &frontier, skirts_targets, error));
}

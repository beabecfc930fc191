#include "analysis/paths/shortest_paths.h"

enum { LEAST_STEPS = 8192, MOST_GROWTH = 2 << 20, FETCHED_BYTES = 32 };

typedef struct {
    Position position;
    bool expands_last, is_found;
    uint32_t step;
} SearchTarget;

ALWAYS_INLINE SearchTarget *target_at(const Search *search, Position position) {
    uint32_t number = target_map_get(&search->numbers, position);
    return number ? &g_array_index(search->targets, SearchTarget, number - 1) : NULL;
}

void search_add_target(Search *search, Position target, bool expands_last) {
    search->targets = search->targets ?: g_array_new(FALSE, FALSE, sizeof(SearchTarget));
    if (!target_at(search, target)) {
        g_array_append_vals(search->targets, &(SearchTarget){.position = target}, 1);
        target_map_put(&search->numbers, target, search->targets->len);
    }
    target_at(search, target)->expands_last |= expands_last;
}

void search_clear(Search *search) {
    bulk_clear(&search->bulk);
    g_clear_pointer(&search->targets, g_array_unref);
    target_map_clear(&search->numbers);
}

const Step *search_last_step(const Search *search, Position target) {
    const SearchTarget *found = target_at(search, target);
    return found && found->is_found ? &search->steps[found->step] : NULL;
}

// The targets, from the first that has not been queued yet.
typedef struct {
    const SearchTarget *first, *end;
} Unseen;

ALWAYS_INLINE bool any_is_unseen(Unseen *unseen, const BfsQueue *queue) {
    while (unseen->first < unseen->end && !bfs_is_new(queue, unseen->first->position))
        unseen->first++;
    return unseen->first < unseen->end;
}

// True if any reference may lead to a new object.
ALWAYS_INLINE bool references_offer(BfsQueue *queue, Position object, uint32_t step, Links *links, Unseen *unseen) {
    bool leads_on = false;
    for (uint32_t resume = 0; any_is_unseen(unseen, queue);) {
        resume = queue->source->references(queue->source, object, resume, links);
        for (const Link *link = links->items, *end = link + links->count; link < end; link++)
            leads_on |= bfs_offer(queue, (Visit){link_position(*link), 0, step}, link_strength(*link));
        if (G_LIKELY(!resume))
            break;
    }
    return leads_on;
}

static bool steps_grow(Search *search, const char *scratch, GError **error) {
    size_t capacity = search->count + CLAMP(search->count, LEAST_STEPS, MOST_GROWTH);
    if (!bulk_resize(&search->bulk, capacity * sizeof(Step), scratch, error))
        return false;
    search->steps = search->bulk.data;
    return true;
}

// Once all targets have been queued, no more objects are expanded.
static bool targets_await(Search *search, BfsQueue *queue, GError **error) {
    const GraphSource *source = queue->source;
    g_auto(Links) links = {0};
    guint awaited = search->targets->len;
    Unseen unseen = {(SearchTarget *)search->targets->data, (SearchTarget *)search->targets->data + awaited};
    for (Visit visit; awaited && bfs_next(queue, &visit);) {
        if (bfs_ahead(queue) - visit.position > NEARBY_POSITIONS && source->prefetch)
            source->prefetch(source, bfs_ahead(queue), FETCHED_BYTES);
        if (search->count * sizeof(Step) == search->bulk.size && !steps_grow(search, source->scratch, error))
            return false;
        uint32_t step = search->count;
        search->steps[step] = (Step){visit.from, visit.position, visit.position >> 32};
        SearchTarget *target = target_at(search, visit.position);
        if (G_UNLIKELY(target) && !target->is_found) {
            target->is_found = true;
            target->step = search->count++;
            awaited--;
            if (target->expands_last) {
                bfs_defer(queue, visit);
                continue;
            }
        }
        if (references_offer(queue, visit.position, step, &links, &unseen))
            search->count = step + 1;
    }
    return bfs_check(queue, error);
}

bool search_run(Search *search, const GraphSource *source, const SearchRoots *roots, GError **error) {
    if (!search->targets)
        return true;
    g_auto(BfsQueue) queue = {0};
    return bfs_init(&queue, source, roots, FOLLOW_ALL, error) && targets_await(search, &queue, error);
}

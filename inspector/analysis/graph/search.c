#include "analysis/graph/search.h"

enum { LEAST_STEPS = 8192, MOST_GROWTH = 2 << 20, FETCHED_BYTES = 32 };

typedef struct {
    Position position;
    bool skirts, is_found;
    uint32_t step;
} Goal;

static uint64_t filter_bit(Position position) {
    return position * 0x9e3779b97f4a7c15 >> (64 - SEARCH_FILTER_BITS);
}

void search_add_target(Search *search, Position target, bool skirts) {
    search->targets = search->targets ?: g_array_new(FALSE, FALSE, sizeof(Goal));
    g_array_append_vals(search->targets, &(Goal){target, .skirts = skirts}, 1);
    bit_set(search->filter, filter_bit(target));
}

void search_clear(Search *search) {
    bulk_clear(&search->bulk);
    g_clear_pointer(&search->targets, g_array_unref);
}

static int compare_targets(const void *a, const void *b) {
    return compare_u64(((const Goal *)a)->position, ((const Goal *)b)->position);
}

// Each object is a target once, and is skirted if anyone has asked for that.
static void targets_sort(GArray *list) {
    g_array_sort(list, compare_targets);
    Goal *last = (Goal *)list->data;
    for (const Goal *target = last + 1; target < (Goal *)list->data + list->len; target++) {
        if (target->position == last->position)
            last->skirts |= target->skirts;
        else
            *++last = *target;
    }
    g_array_set_size(list, last + 1 - (Goal *)list->data);
}

ALWAYS_INLINE Goal *target_at(const Search *search, Position position) {
    if (G_LIKELY(!bit_test(search->filter, filter_bit(position))))
        return NULL;
    return bsearch(&(Goal){.position = position}, search->targets->data, search->targets->len, sizeof(Goal),
                   compare_targets);
}

const Step *search_last_step(const Search *search, Position target) {
    const Goal *found = target_at(search, target);
    return found && found->is_found ? &search->steps[found->step] : NULL;
}

// The targets from the first that the frontier has not come upon.
typedef struct {
    const Goal *first, *end;
} Unseen;

ALWAYS_INLINE bool any_is_unseen(Unseen *unseen, const Frontier *frontier) {
    while (unseen->first < unseen->end && !frontier_is_new(frontier, unseen->first->position))
        unseen->first++;
    return unseen->first < unseen->end;
}

// True if any reference may lead to a new object.
ALWAYS_INLINE bool references_offer(Frontier *frontier, Position object, uint32_t step, Links *links, Unseen *unseen) {
    bool leads_on = false;
    for (uint32_t resume = 0; any_is_unseen(unseen, frontier);) {
        resume = frontier->source->references(frontier->source, object, resume, links);
        for (const Link *link = links->items, *end = link + links->count; link < end; link++)
            leads_on |= frontier_offer(frontier, (Arrival){link_position(*link), 0, step}, link_strength(*link));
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

// Once all targets have been seen, it only waits for them to arrive.
static bool targets_await(Search *search, Frontier *frontier, GError **error) {
    const GraphSource *source = frontier->source;
    g_auto(Links) links = {0};
    guint awaited = search->targets->len;
    Unseen unseen = {(Goal *)search->targets->data, (Goal *)search->targets->data + awaited};
    for (Arrival arrival; awaited && frontier_next(frontier, &arrival);) {
        if (frontier_ahead(frontier) - arrival.position > NEARBY_POSITIONS && source->prefetch)
            source->prefetch(source, frontier_ahead(frontier), FETCHED_BYTES);
        if (search->count * sizeof(Step) == search->bulk.size && !steps_grow(search, source->scratch, error))
            return false;
        uint32_t step = search->count;
        search->steps[step] = (Step){arrival.from, arrival.position, arrival.position >> 32};
        Goal *target = target_at(search, arrival.position);
        if (G_UNLIKELY(target) && !target->is_found) {
            target->is_found = true;
            target->step = search->count++;
            awaited--;
            if (target->skirts) {
                frontier_put_off(frontier, arrival);
                continue;
            }
        }
        if (references_offer(frontier, arrival.position, step, &links, &unseen))
            search->count = step + 1;
    }
    return frontier_check(frontier, error);
}

bool search_run(Search *search, const GraphSource *source, const SearchRoots *roots, GError **error) {
    if (!search->targets)
        return true;
    targets_sort(search->targets);
    g_auto(Frontier) frontier = {0};
    return frontier_init(&frontier, source, roots, FOLLOW_ALL, error) && targets_await(search, &frontier, error);
}

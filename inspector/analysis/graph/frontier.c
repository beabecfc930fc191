#include "analysis/graph/frontier.h"

enum { FIRST_ARRIVALS = 8192, MOST_GROWTH = 1 << 20, ARRIVALS_BETWEEN_LOOKS = 64 * 1024 };

void search_roots_clear(SearchRoots *roots) {
    links_clear(&roots->early);
    links_clear(&roots->late);
}

static void roots_offer(Frontier *frontier, const Links *roots) {
    for (size_t i = 0; i < roots->count; i++)
        frontier_offer(frontier, (Arrival){link_position(roots->items[i]), 0, FROM_ROOT},
                       link_strength(roots->items[i]));
}

static void coming_resume(Frontier *frontier, size_t count) {
    frontier->top = (Queued *)frontier->coming->data + count;
    frontier->limit = (Queued *)frontier->coming->data + frontier->coming->size / sizeof(Queued) - FRONTIER_LOOKAHEAD;
}

bool frontier_init(Frontier *frontier, const GraphSource *source, const SearchRoots *roots, Strengths follow,
                   GError **error) {
    *frontier = (Frontier){.source = source, .roots = roots, .follow = follow, .coming = frontier->levels};
    if (!numbering_copy_set(source->numbering, roots->within ?: source->numbering->words, &frontier->unseen,
                            source->scratch, error) ||
        !bulk_resize(&frontier->levels[0], FIRST_ARRIVALS * sizeof(Queued), source->scratch, error) ||
        !bulk_resize(&frontier->levels[1], FIRST_ARRIVALS * sizeof(Queued), source->scratch, error))
        return false;
    frontier->put_off = g_array_new(FALSE, FALSE, sizeof(Arrival));
    for (size_t i = 0; i < G_N_ELEMENTS(frontier->weaker); i++)
        frontier->weaker[i] = g_array_new(FALSE, FALSE, sizeof(Arrival));
    coming_resume(frontier, 0);
    progress_begin(source->progress, "searching for paths", source->numbering->count);
    roots_offer(frontier, &roots->early);
    return true;
}

void frontier_clear(Frontier *frontier) {
    bulk_clear(&frontier->unseen);
    bulk_clear(&frontier->levels[0]);
    bulk_clear(&frontier->levels[1]);
    g_clear_pointer(&frontier->put_off, g_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(frontier->weaker); i++)
        g_clear_pointer(&frontier->weaker[i], g_array_unref);
    g_clear_error(&frontier->error);
}

bool frontier_check(Frontier *frontier, GError **error) {
    if (!frontier->error)
        return progress_check(frontier->source->progress, error);
    g_propagate_error(error, g_steal_pointer(&frontier->error));
    return false;
}

static size_t coming_count(const Frontier *frontier) {
    return frontier->top - (Queued *)frontier->coming->data;
}

// Without memory the search is over, and the level starts again only so that the caller need not care.
void frontier_grow(Frontier *frontier) {
    size_t count = coming_count(frontier);
    size_t size = frontier->coming->size + MIN(count, MOST_GROWTH) * sizeof(Queued);
    bool grown = !frontier->error && bulk_resize(frontier->coming, size, frontier->source->scratch, &frontier->error);
    coming_resume(frontier, grown ? count : 0);
}

void frontier_offer_weaker(Frontier *frontier, Arrival arrival, Strength strength) {
    if (frontier->follow >> strength & 1 && frontier_is_new(frontier, arrival.position))
        g_array_append_val(frontier->weaker[strength], arrival);
}

// Takes up what was left for later. False if nothing was.
static bool frontier_renew(Frontier *frontier) {
    GArray *list = frontier->put_off;
    if (!list->len && frontier->strength == STRENGTH_PHANTOM)
        return false;
    if (!list->len)
        list = frontier->weaker[++frontier->strength];
    for (guint i = 0; i < list->len; i++) {
        if (list == frontier->put_off)
            bit_set(frontier->unseen.data, g_array_index(list, Arrival, i).position);
        frontier_offer(frontier, g_array_index(list, Arrival, i), STRENGTH_STRONG);
    }
    g_array_set_size(list, 0);
    return true;
}

static bool level_begin(Frontier *frontier) {
    if (frontier->roots && (frontier->depth++ == frontier->roots->delay || !coming_count(frontier)))
        roots_offer(frontier, &g_steal_pointer(&frontier->roots)->late);
    while (!coming_count(frontier))
        if (!frontier_renew(frontier))
            return false;
    frontier->left = coming_count(frontier);
    frontier->end = frontier->next = frontier->coming->data;
    frontier->coming = frontier->coming == frontier->levels ? frontier->levels + 1 : frontier->levels;
    coming_resume(frontier, 0);
    return true;
}

// A long level is given out in parts, so that it can be cancelled.
bool frontier_advance(Frontier *frontier) {
    Progress *progress = frontier->source->progress;
    if ((!frontier->left && !level_begin(frontier)) || frontier->error || progress->cancelled)
        return false;
    size_t count = MIN(frontier->left, ARRIVALS_BETWEEN_LOOKS);
    frontier->left -= count;
    frontier->end += count;
    atomic_store_explicit(&progress->done, frontier->done += count, memory_order_relaxed);
    return true;
}

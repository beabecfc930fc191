#include "analysis/paths/bfs_queue.h"

enum { FIRST_VISITS = 8192, MOST_GROWTH = 1 << 20, VISITS_BETWEEN_CHECKS = 64 * 1024 };

void search_roots_clear(SearchRoots *roots) {
    links_clear(&roots->early);
    links_clear(&roots->late);
}

static void roots_offer(BfsQueue *queue, const Links *roots) {
    for (size_t i = 0; i < roots->count; i++)
        bfs_offer(queue, (Visit){link_position(roots->items[i]), 0, FROM_ROOT}, link_strength(roots->items[i]));
}

static void coming_resume(BfsQueue *queue, size_t count) {
    queue->top = (Queued *)queue->coming->data + count;
    queue->limit = (Queued *)queue->coming->data + queue->coming->size / sizeof(Queued) - BFS_LOOKAHEAD;
}

bool bfs_init(BfsQueue *queue, const GraphSource *source, const SearchRoots *roots, Strengths follow, GError **error) {
    *queue = (BfsQueue){.source = source, .roots = roots, .follow = follow, .coming = queue->levels};
    if (!numbering_copy_set(source->numbering, roots->within ?: source->numbering->words, &queue->unseen,
                            source->scratch, error) ||
        !bulk_resize(&queue->levels[0], FIRST_VISITS * sizeof(Queued), source->scratch, error) ||
        !bulk_resize(&queue->levels[1], FIRST_VISITS * sizeof(Queued), source->scratch, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(queue->later); i++)
        queue->later[i] = g_array_new(FALSE, FALSE, sizeof(Visit));
    coming_resume(queue, 0);
    progress_begin(source->progress, "searching for paths", source->numbering->count);
    roots_offer(queue, &roots->early);
    return true;
}

void bfs_clear(BfsQueue *queue) {
    bulk_clear(&queue->unseen);
    bulk_clear(&queue->levels[0]);
    bulk_clear(&queue->levels[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(queue->later); i++)
        g_clear_pointer(&queue->later[i], g_array_unref);
    g_clear_error(&queue->error);
}

bool bfs_check(BfsQueue *queue, GError **error) {
    if (!queue->error)
        return progress_check(queue->source->progress, error);
    return fail_with(error, &queue->error);
}

static size_t coming_count(const BfsQueue *queue) {
    return queue->top - (Queued *)queue->coming->data;
}

// Running out of memory ends the search at the next bfs_advance. The level is emptied so that bfs_offer needs no check.
void bfs_grow(BfsQueue *queue) {
    size_t count = coming_count(queue);
    size_t size = queue->coming->size + MIN(count, MOST_GROWTH) * sizeof(Queued);
    bool grown = !queue->error && bulk_resize(queue->coming, size, queue->source->scratch, &queue->error);
    coming_resume(queue, grown ? count : 0);
}

void bfs_offer_weaker(BfsQueue *queue, Visit visit, Strength strength) {
    if (queue->follow >> strength & 1 && bfs_is_new(queue, visit.position))
        g_array_append_val(queue->later[strength], visit);
}

// Queues the deferred visits. False if there are none.
static bool bfs_renew(BfsQueue *queue) {
    GArray *list = queue->later[STRENGTH_STRONG];
    if (!list->len && queue->strength == STRENGTH_PHANTOM)
        return false;
    if (!list->len)
        list = queue->later[++queue->strength];
    for (guint i = 0; i < list->len; i++) {
        if (list == queue->later[STRENGTH_STRONG])
            bit_set(queue->unseen.data, g_array_index(list, Visit, i).position);
        bfs_offer(queue, g_array_index(list, Visit, i), STRENGTH_STRONG);
    }
    g_array_set_size(list, 0);
    return true;
}

static bool level_begin(BfsQueue *queue) {
    if (queue->roots && (queue->depth++ == queue->roots->delay || !coming_count(queue)))
        roots_offer(queue, &g_steal_pointer(&queue->roots)->late);
    while (!coming_count(queue))
        if (!bfs_renew(queue))
            return false;
    queue->left = coming_count(queue);
    queue->end = queue->next = queue->coming->data;
    queue->coming = queue->coming == queue->levels ? queue->levels + 1 : queue->levels;
    coming_resume(queue, 0);
    return true;
}

// A long level is given out in parts, so that it can be cancelled.
bool bfs_advance(BfsQueue *queue) {
    Progress *progress = queue->source->progress;
    if ((!queue->left && !level_begin(queue)) || queue->error || progress_is_cancelled(progress))
        return false;
    size_t count = MIN(queue->left, VISITS_BETWEEN_CHECKS);
    queue->left -= count;
    queue->end += count;
    atomic_store_explicit(&progress->done, queue->done += count, memory_order_relaxed);
    return true;
}

#include "analysis/dominators/dfs_log.h"

enum { BATCH_EVENTS = 32 * 1024, BATCHES = 8, LOOKAHEAD = 32 };

// Each event goes through three stages, LOOKAHEAD apart, of which each fetches what the next needs.
static void batch_apply(DfsLog *log, DfsEvent *batch, size_t count) {
    SpanningTree *spanning = log->spanning;
    const Numbering numbering = *log->numbering;
    Order *orders = spanning->orders.data;
    for (size_t i = 0; i < count + 2UL * LOOKAHEAD && !log->error; i++) {
        if (i < count) {
            __builtin_prefetch(&numbering.words[batch[i].target / 64]);
            __builtin_prefetch(&numbering.ranks[batch[i].target / 64]);
        }
        if (i - LOOKAHEAD < count) {
            DfsEvent *event = &batch[i - LOOKAHEAD];
            event->target = numbering_find(&numbering, event->target);
            __builtin_prefetch(&orders[event->target]);
        }
        if (i < 2UL * LOOKAHEAD)
            continue;
        DfsEvent event = batch[i - 2UL * LOOKAHEAD];
        if (event.is_visit)
            orders[event.target] = event.order;
        else if (event.target == NO_NODE)
            spanning->broken += event.order != 0;
        else if (orders[event.target] != event.order)
            arcs_add(&spanning->arcs, event.order, orders[event.target], &log->error);
    }
    log->has_failed = log->error != NULL;
}

static void *consumer_main(void *data) {
    DfsLog *log = data;
    for (void *batch; (batch = g_async_queue_pop(log->full)) != log; g_async_queue_push(log->empty, batch))
        batch_apply(log, batch, BATCH_EVENTS);
    return NULL;
}

void dfs_log_init(DfsLog *log, const Numbering *numbering, SpanningTree *spanning) {
    *log = (DfsLog){
        .numbering = numbering, .spanning = spanning, .empty = g_async_queue_new(), .full = g_async_queue_new()};
    log->batches = g_new(DfsEvent, (size_t)BATCHES * BATCH_EVENTS);
    for (size_t i = 0; i < BATCHES; i++)
        g_async_queue_push(log->empty, log->batches + i * BATCH_EVENTS);
}

void dfs_log_next_batch(DfsLog *log) {
    if (log->present && !log->consumer)
        log->consumer = g_thread_try_new("dfs-log", consumer_main, log, NULL);
    if (log->consumer)
        g_async_queue_push(log->full, g_steal_pointer(&log->present));
    if (log->present)
        batch_apply(log, log->present, BATCH_EVENTS);
    else
        log->present = g_async_queue_pop(log->empty);
    log->next = log->present;
    log->end = log->present + BATCH_EVENTS;
}

bool dfs_log_finish(DfsLog *log, GError **error) {
    if (log->consumer) {
        g_async_queue_push(log->full, log);
        g_thread_join(log->consumer);
    }
    if (log->present)
        batch_apply(log, log->present, log->next - log->present);
    if (log->error)
        g_propagate_error(error, log->error);
    g_async_queue_unref(log->empty);
    g_async_queue_unref(log->full);
    g_free(log->batches);
    return !log->has_failed;
}

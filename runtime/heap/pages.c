// Gets pages mapped before they are written to. A first touch costs more than copying a page's worth of objects, so
// once a collection is in sight, a thread maps the pages that it will probably copy into, outside the pause.
#include "base/background.h"
#include "heap/heap.h"

enum {
    // Clearing a huge page takes as long as clearing this many bytes of small pages, and a short program may need no
    // more.
    SMALL_PAGES_SIZE = 256 << 10,
    MIN_EDEN_FOR_LOOKAHEAD = 8 << 20,
    MAX_FIRST_GUESS = 64 << 20, // bytes promoted by the first collection; the most that a wrong guess wastes
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t signal;
    pthread_t thread;
    bool is_running;
    char *targets[HEAP_SPACES];
} ahead = {.lock = PTHREAD_MUTEX_INITIALIZER, .signal = PTHREAD_COND_INITIALIZER};

// Maps the unclaimed pages below `end`, and returns the end of the claimed pages. Writing to a page that another thread
// has claimed but not yet mapped just faults.
static char *claim_pages(struct space *space, char *end) {
    bool huge = end - space->bottom > SMALL_PAGES_SIZE;
    end = (char *)align_up((uintptr_t)end, huge ? HUGE_PAGE_SIZE : SPACE_ALIGNMENT);
    char *start = __atomic_load_n(&space->claimed, __ATOMIC_RELAXED);
    do {
        if (start >= end)
            return start;
    } while (!__atomic_compare_exchange_n(&space->claimed, &start, end, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    segment_populate(start, end, huge);
    return end;
}

static void *map_ahead(G_GNUC_UNUSED void *unused) {
    pthread_mutex_lock(&ahead.lock);
    while (ahead.is_running) {
        size_t i = 0;
        while (i < HEAP_SPACES && __atomic_load_n(&heap->spaces[i].claimed, __ATOMIC_RELAXED) >= ahead.targets[i])
            i++;
        if (i == HEAP_SPACES) {
            pthread_cond_wait(&ahead.signal, &ahead.lock);
            continue;
        }
        pthread_mutex_unlock(&ahead.lock);
        claim_pages(&heap->spaces[i], __atomic_load_n(&heap->spaces[i].claimed, __ATOMIC_RELAXED) + 1);
        pthread_mutex_lock(&ahead.lock);
    }
    pthread_mutex_unlock(&ahead.lock);
    return NULL;
}

static void set_target(const struct space *space, size_t size, const char *limit) {
    ahead.targets[space - heap->spaces] = space->top + MIN(size, (size_t)(limit - space->top));
}

void pages_expect_survivors(size_t bytes) {
    if (heap->young.eden->end - heap->young.eden->bottom < MIN_EDEN_FOR_LOOKAHEAD)
        return;
    pthread_mutex_lock(&ahead.lock);
    set_target(heap->young.to, bytes, heap->young.to->end);
    set_target(heap->old.space, bytes, heap->old.space->limit);
    // Without the thread, collections map their pages themselves.
    if (!ahead.is_running)
        ahead.is_running = background_spawn(&ahead.thread, map_ahead) == 0;
    pthread_cond_signal(&ahead.signal);
    pthread_mutex_unlock(&ahead.lock);
}

void space_populate(struct space *space, char *end) {
    space->populated = claim_pages(space, end);
    size_t capacity = space->end - space->bottom;
    if (space == heap->young.eden && !heap->total_collections && space_used(space) > capacity / 4)
        pages_expect_survivors(MIN(capacity, MAX_FIRST_GUESS));
}

void pages_destroy(void) {
    pthread_mutex_lock(&ahead.lock);
    bool was_running = ahead.is_running;
    ahead.is_running = false;
    memset(ahead.targets, 0, sizeof ahead.targets);
    pthread_cond_signal(&ahead.signal);
    pthread_mutex_unlock(&ahead.lock);
    if (was_running)
        pthread_join(ahead.thread, NULL);
}

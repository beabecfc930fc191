// Each worker has a stack of marked objects that are still to be read, and hands half of it over when another is idle.
// What it pops waits in a short queue while its bytes are fetched, which hides the cache misses of a scattered heap.
#include "gc/tracing/trace.h"

#include "base/parallel.h"
#include "gc/tracing/conservative.h"

enum {
    QUEUE_LENGTH = 16,
    STEPS_BETWEEN_LOOKS = 512, // at the other workers and the user
    MOST_SHARED = 4096,
    FIRST_STACK_BYTES = 64 * 1024,
    WORDS_WORTH_A_THREAD = 512 * 1024,
};

// A stack holds Positions. One with this bit is an array that has been begun, and has its next slice below it.
static const uint64_t RESUMED = 1ULL << 63;

typedef struct {
    FrozenHeap *heap;
    Strengths follow;
    Marks *marks;
    // Between a concurrent marking and the clearing of references, those that are not strong may lead to dead objects,
    // whose own references dangle. They are followed last, when nothing counts as damage any more.
    bool defers_weak;

    GMutex lock; // guards all below, and the marks but for their bitmap
    GCond changed;
    GArray *shared;   // of stack entries, for whoever is idle
    GArray *deferred; // of Address
    unsigned busy;
    atomic_uint idle;
    atomic_bool stopped;
    GError *error;
} Trace;

typedef struct {
    Trace *trace;
    FrozenHeap *heap;
    _Atomic uint64_t *starts;
    Bulk stack;
    uint64_t *top, *end;
    Tally *tallies;
    GArray *deferred;
    uint64_t broken;
    Address first_broken;
} Worker;

static void trace_stop(Trace *trace, GError *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    trace->stopped = true;
    if (trace->error)
        g_error_free(error);
    else
        trace->error = error;
}

static size_t stack_depth(const Worker *worker) {
    return worker->top - (uint64_t *)worker->stack.data;
}

// Without memory the trace is over, and the stack starts again only so that the caller need not care.
static void stack_grow(Worker *worker) {
    GError *error = NULL;
    size_t depth = stack_depth(worker);
    if (!bulk_resize(&worker->stack, worker->stack.size + worker->stack.size / 2, worker->heap->scratch, &error)) {
        trace_stop(worker->trace, error);
        depth = 0;
    }
    worker->top = (uint64_t *)worker->stack.data + depth;
    worker->end = (uint64_t *)worker->stack.data + worker->stack.size / sizeof(uint64_t);
}

ALWAYS_INLINE void stack_reserve(Worker *worker, ptrdiff_t entries) {
    if (G_UNLIKELY(worker->end - worker->top < entries))
        stack_grow(worker);
}

static void broken_note(Worker *worker, Address address) {
    worker->first_broken = worker->first_broken ?: address;
    worker->broken++;
}

ALWAYS_INLINE void reference_mark(void *data, Address object, HeapSlot slot G_GNUC_UNUSED, Strength strength) {
    Worker *worker = data;
    if (strength != STRENGTH_STRONG && !(worker->trace->follow >> strength & 1))
        return;
    if (strength != STRENGTH_STRONG && worker->trace->defers_weak) {
        g_array_append_val(worker->deferred, object);
        return;
    }
    Position position = view_position(&worker->heap->view, object);
    if (G_UNLIKELY(position == NO_POSITION)) {
        broken_note(worker, object);
        return;
    }
    _Atomic uint64_t *word = &worker->starts[position / 64];
    uint64_t bit = 1ULL << position % 64;
    if (atomic_load_explicit(word, memory_order_relaxed) & bit ||
        atomic_fetch_or_explicit(word, bit, memory_order_relaxed) & bit)
        return;
    stack_reserve(worker, 1);
    *worker->top++ = position;
}

ALWAYS_INLINE void object_scan(Worker *worker, Position position, uint32_t resume) {
    FrozenObject object;
    if (G_UNLIKELY(!frozen_object_probe(worker->heap, position, &object))) {
        atomic_fetch_and(&worker->starts[position / 64], ~(1ULL << position % 64));
        broken_note(worker, view_address(&worker->heap->view, position));
        return;
    }
    if (!resume) {
        worker->tallies[object.shape->index].instances++;
        worker->tallies[object.shape->index].bytes += object.size;
    }
    size_t depth = stack_depth(worker);
    resume = frozen_object_visit(worker->heap, &object, resume, reference_mark, worker);
    if (!resume)
        return;
    // The rest of the array goes below this slice's objects, so that the stack stays short.
    stack_reserve(worker, 2);
    uint64_t *below = (uint64_t *)worker->stack.data + MIN(depth, stack_depth(worker));
    memmove(below + 2, below, (worker->top - below) * sizeof *below);
    below[0] = resume;
    below[1] = RESUMED | position;
    worker->top += 2;
}

// A small stack gives its older half, which leads to the most work; a deep one gives its top, which moves less.
static void work_share(Worker *worker) {
    Trace *trace = worker->trace;
    uint64_t *bottom = worker->stack.data;
    size_t depth = stack_depth(worker);
    bool deep = depth > 2UL * MOST_SHARED;
    size_t cut = deep ? depth - MOST_SHARED : depth / 2;
    cut += bottom[cut] & RESUMED ? 1 : 0;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    if (trace->shared->len)
        return;
    g_array_append_vals(trace->shared, deep ? bottom + cut : bottom, deep ? depth - cut : cut);
    if (!deep)
        memmove(bottom, bottom + cut, (depth - cut) * sizeof *bottom);
    worker->top -= trace->shared->len;
    g_cond_signal(&trace->changed);
}

// Waits for work. False once no worker has any.
static bool work_take(Worker *worker, bool was_busy) {
    Trace *trace = worker->trace;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    trace->busy -= was_busy;
    trace->idle++;
    while (trace->busy && !trace->shared->len)
        g_cond_wait(&trace->changed, &trace->lock);
    trace->idle--;
    g_cond_broadcast(&trace->changed);
    if (!trace->shared->len || trace->stopped)
        return false;
    size_t taken = MIN(trace->shared->len, MOST_SHARED + 1); // only the roots are more, and none of them is resumed
    worker->top = mempcpy(worker->stack.data, &g_array_index(trace->shared, uint64_t, trace->shared->len - taken),
                          taken * sizeof(uint64_t));
    g_array_set_size(trace->shared, trace->shared->len - taken);
    trace->busy++;
    return true;
}

static void stack_drain(Worker *worker) {
    Trace *trace = worker->trace;
    Progress *progress = worker->heap->vm->progress;
    Position queue[QUEUE_LENGTH];
    for (unsigned in = 0, out = 0, steps = 1;; steps++) {
        while (in - out < QUEUE_LENGTH && stack_depth(worker) && !(worker->top[-1] & RESUMED)) {
            Position position = queue[in++ % QUEUE_LENGTH] = *--worker->top;
            __builtin_prefetch(view_bytes(&worker->heap->view, position));
        }
        Position position;
        uint32_t resume = 0;
        if (in - out < QUEUE_LENGTH && stack_depth(worker)) {
            position = *--worker->top & ~RESUMED;
            resume = *--worker->top;
        } else if (in != out) {
            position = queue[out++ % QUEUE_LENGTH];
        } else {
            return;
        }
        object_scan(worker, position, resume);
        if (steps % STEPS_BETWEEN_LOOKS != 0)
            continue;
        if (trace->stopped || progress->cancelled)
            return;
        if (trace->idle && stack_depth(worker) > 2)
            work_share(worker);
    }
}

static void worker_finish(Worker *worker) {
    Marks *marks = worker->trace->marks;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->trace->lock);
    tallies_add(marks->tallies, worker->tallies);
    g_array_append_vals(worker->trace->deferred, worker->deferred->data, worker->deferred->len);
    marks->broken += worker->broken;
    if (worker->broken && !marks->damage)
        marks->damage =
            g_strdup_printf("a reference points to " ADDRESS_FORMAT ", where there is no object", worker->first_broken);
}

static void trace_work(void *data, unsigned index G_GNUC_UNUSED) {
    Trace *trace = data;
    g_autofree Tally *tallies = g_new0(Tally, trace->marks->tallies->len);
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Worker worker = {trace, trace->heap, trace->marks->starts.data, .tallies = tallies, .deferred = deferred};
    GError *error = NULL;
    if (!bulk_resize(&worker.stack, FIRST_STACK_BYTES, trace->heap->scratch, &error)) {
        trace_stop(trace, error);
        return;
    }
    worker.end = (uint64_t *)worker.stack.data + FIRST_STACK_BYTES / sizeof(uint64_t);
    for (bool busy = false; (busy = work_take(&worker, busy));)
        stack_drain(&worker);
    worker_finish(&worker);
    bulk_clear(&worker.stack);
}

// Traces from what is shared.
static bool trace_run(Trace *trace, GError **error) {
    parallel_run(MIN(parallel_worker_count(), trace->heap->view.limit / WORDS_WORTH_A_THREAD + 1), trace_work, trace);
    if (!trace->error)
        return progress_check(trace->heap->vm->progress, error);
    g_propagate_error(error, g_steal_pointer(&trace->error));
    return false;
}

static void root_mark(Trace *trace, Position position) {
    uint64_t *starts = trace->marks->starts.data;
    if (position == NO_POSITION || bit_test(starts, position))
        return;
    starts[position / 64] |= 1ULL << position % 64;
    g_array_append_val(trace->shared, position);
}

static void exact_roots_mark(Trace *trace) {
    const FrozenHeap *heap = trace->heap;
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        if (root->conservative || root->keeper || (root->weak && !(trace->follow >> STRENGTH_WEAK & 1)))
            continue;
        if (root->weak && trace->defers_weak)
            g_array_append_val(trace->deferred, root->object);
        else
            root_mark(trace, view_position(&heap->view, root->object));
    }
}

// What lies in trash is dead, however it is reached.
static bool unsure_roots_mark(Trace *trace, GError **error) {
    g_autoptr(GArray) conservative = conservative_roots_sift(trace->heap, trace->marks, error);
    for (guint i = 0; conservative && i < conservative->len; i++)
        root_mark(trace, g_array_index(conservative, Position, i));
    for (guint i = 0; i < trace->deferred->len; i++) {
        Address object = g_array_index(trace->deferred, Address, i);
        Position position = view_position(&trace->heap->view, object);
        if (position == NO_POSITION || bit_test(trace->marks->starts.data, position))
            continue;
        const Region *region = heap_layout_find(trace->heap->layout, object);
        if (region && region->space != SPACE_NONE)
            root_mark(trace, position);
    }
    trace->defers_weak = false;
    return conservative != NULL;
}

static bool trace_from_roots(Trace *trace, GError **error) {
    Marks *marks = trace->marks;
    exact_roots_mark(trace);
    if (!trace_run(trace, error) || !unsure_roots_mark(trace, error))
        return false;
    // These may revive a dead object, whose references dangle without any damage.
    uint64_t broken = marks->broken;
    if (trace->shared->len && !trace_run(trace, error))
        return false;
    marks->broken = broken;
    if (!broken)
        g_clear_pointer(&marks->damage, g_free);
    g_array_set_size(marks->tallies, MIN(marks->tallies->len, klass_count(trace->heap->vm)));
    return true;
}

bool heap_trace(FrozenHeap *heap, Strengths follow, Marks *marks, GError **error) {
    if (!marks_init(marks, heap, error))
        return false;
    g_array_set_size(marks->tallies, frozen_heap_class_limit(heap));
    g_autoptr(GArray) shared = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(Address));
    Trace trace = {heap, follow, marks, !frozen_heap_is_walkable(heap), .shared = shared, .deferred = deferred};
    progress_begin(heap->vm->progress, "tracing the heap", 0);
    bool done = trace_from_roots(&trace, error);
    g_mutex_clear(&trace.lock);
    g_cond_clear(&trace.changed);
    return done;
}

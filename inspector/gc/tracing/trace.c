// Each worker has a stack of the objects that references have led to, and hands some over when another is idle. What it
// pops waits in a short queue while its mark and its bytes are fetched, which hides the cache misses of a scattered
// heap. Only then is it marked and read.
#include "gc/tracing/trace.h"

#include "base/parallel.h"
#include "gc/tracing/conservative.h"

enum {
    QUEUE_LENGTH = 32,
    STEPS_BETWEEN_LOOKS = 4096, // at the other workers and the user
    CACHE_LINE_BYTES = 64,
    MOST_SHARED = 4096,
    FIRST_STACK_BYTES = 64 * 1024,
    WORDS_WORTH_A_THREAD = 512 * 1024,
};

// A stack holds Positions. One with this bit is an array that has been begun, and has its Slices below it.
static const uint64_t RESUMED = 1ULL << 63;

typedef union {
    struct {
        uint32_t next, end;
    };
    uint64_t entry;
} Slices;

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

ALWAYS_INLINE void reference_push(void *data, Address object, HeapSlot slot G_GNUC_UNUSED, Strength strength) {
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
    stack_reserve(worker, 1);
    *worker->top++ = position;
}

// The rest of the array goes below this slice's objects, so that the stack stays short.
static __attribute__((noinline)) void slice_scan(Worker *worker, Position position, Slices slices) {
    FrozenObject array = frozen_object_at(worker->heap, position);
    uint32_t slice = slices.next++;
    if (slices.next < slices.end) {
        stack_reserve(worker, 2);
        *worker->top++ = slices.entry;
        *worker->top++ = RESUMED | position;
    }
    frozen_object_visit(worker->heap, &array, slice, reference_push, worker);
}

ALWAYS_INLINE void object_scan(Worker *worker, Position position) {
    _Atomic uint64_t *word = &worker->starts[position / 64];
    uint64_t bit = 1ULL << position % 64;
    FrozenObject object;
    if (atomic_load_explicit(word, memory_order_relaxed) & bit)
        return;
    if (G_UNLIKELY(!frozen_object_probe(worker->heap, position, &object))) {
        broken_note(worker, view_address(&worker->heap->view, position));
        return;
    }
    if (G_UNLIKELY(atomic_fetch_or_explicit(word, bit, memory_order_relaxed) & bit))
        return;
    worker->tallies[object.shape->index].instances++;
    worker->tallies[object.shape->index].bytes += object.size;
    uint32_t slices = frozen_object_slices(worker->heap, &object);
    if (G_UNLIKELY(slices > 1))
        slice_scan(worker, position, (Slices){{0, slices}});
    else
        frozen_object_visit(worker->heap, &object, 0, reference_push, worker);
}

// Gives away half of what is left of the oldest array that has been begun.
static bool array_share(Worker *worker) {
    uint64_t *bottom = worker->stack.data;
    for (size_t i = 1; i < MIN(stack_depth(worker), MOST_SHARED); i++) {
        Slices kept = {.entry = bottom[i - 1]};
        if (!(bottom[i] & RESUMED) || kept.end - kept.next < 2)
            continue;
        Slices given = {{kept.next + (kept.end - kept.next) / 2, kept.end}};
        kept.end = given.next;
        bottom[i - 1] = kept.entry;
        g_array_append_vals(worker->trace->shared, (uint64_t[]){given.entry, bottom[i]}, 2);
        return true;
    }
    return false;
}

// A small stack gives its older half, which leads to the most work; a deep one gives its top, which moves less.
static void stack_share(Worker *worker) {
    GArray *shared = worker->trace->shared;
    uint64_t *bottom = worker->stack.data;
    size_t depth = stack_depth(worker);
    bool deep = depth > 2UL * MOST_SHARED;
    size_t cut = deep ? depth - MOST_SHARED : depth / 2;
    cut += bottom[cut] & RESUMED ? 1 : 0;
    g_array_append_vals(shared, deep ? bottom + cut : bottom, deep ? depth - cut : cut);
    if (!deep)
        memmove(bottom, bottom + cut, (depth - cut) * sizeof *bottom);
    worker->top -= shared->len;
}

static void work_share(Worker *worker) {
    Trace *trace = worker->trace;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    if (trace->shared->len)
        return;
    if (!array_share(worker))
        stack_share(worker);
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
        while (in - out < QUEUE_LENGTH && stack_depth(worker)) {
            Position position = *--worker->top;
            if (G_UNLIKELY(position & RESUMED)) {
                slice_scan(worker, position & ~RESUMED, (Slices){.entry = *--worker->top});
                continue;
            }
            queue[in++ % QUEUE_LENGTH] = position;
            const uint8_t *bytes = view_bytes(&worker->heap->view, position);
            __builtin_prefetch(bytes);
            __builtin_prefetch(bytes + CACHE_LINE_BYTES);
            __builtin_prefetch(&worker->starts[position / 64], 1);
        }
        if (in == out)
            return;
        object_scan(worker, queue[out++ % QUEUE_LENGTH]);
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
    if (trace->shared->len)
        parallel_run(MIN(parallel_worker_count(), trace->heap->view.limit / WORDS_WORTH_A_THREAD + 1), trace_work, trace);
    if (!trace->error)
        return progress_check(trace->heap->vm->progress, error);
    g_propagate_error(error, g_steal_pointer(&trace->error));
    return false;
}

static void root_push(Trace *trace, Position position) {
    if (position != NO_POSITION)
        g_array_append_val(trace->shared, position);
}

static void exact_roots_push(Trace *trace) {
    const FrozenHeap *heap = trace->heap;
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        if (root->conservative || root->keeper || (root->weak && !(trace->follow >> STRENGTH_WEAK & 1)))
            continue;
        if (root->weak && trace->defers_weak)
            g_array_append_val(trace->deferred, root->object);
        else
            root_push(trace, view_position(&heap->view, root->object));
    }
}

// What lies in trash is dead, however it is reached.
static void deferred_push(Trace *trace) {
    for (guint i = 0; i < trace->deferred->len; i++) {
        Address object = g_array_index(trace->deferred, Address, i);
        Position position = view_position(&trace->heap->view, object);
        if (position == NO_POSITION || bit_test(trace->marks->starts.data, position))
            continue;
        const Region *region = heap_layout_find(trace->heap->layout, object);
        if (region && region->space != SPACE_NONE)
            root_push(trace, position);
    }
    trace->defers_weak = false;
}

static bool trace_from(void *data, const GArray *positions, GError **error) {
    Trace *trace = data;
    g_array_append_vals(trace->shared, positions->data, positions->len);
    return trace_run(trace, error);
}

static bool trace_from_roots(Trace *trace, GError **error) {
    Marks *marks = trace->marks;
    exact_roots_push(trace);
    if (!trace_run(trace, error))
        return false;
    // The rest may revive a dead object, whose references dangle without any damage.
    uint64_t broken = marks->broken;
    deferred_push(trace);
    if (!trace_run(trace, error) || !conservative_roots_trace(trace->heap, marks, trace_from, trace, error))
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

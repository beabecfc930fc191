// Each worker has a stack of the objects that references have led to, and hands some over when another is idle.
#include "heap/trace/trace.h"

#include "base/parallel.h"
#include "heap/trace/conservative.h"
#include "heap/trace/scan.h"

enum { MOST_SHARED = FIRST_STACK_ENTRIES / 2, WORDS_WORTH_A_THREAD = 512 * 1024 };

typedef struct {
    FrozenHeap *heap;
    Strengths follow;
    Marks *marks;
    // Between a concurrent marking and the clearing of references, those that are not strong may lead to dead objects,
    // whose own references dangle. They are followed last, when nothing counts as damage any more.
    Strengths defer;

    GMutex lock; // guards all below, and the marks but for their bitmap
    GCond changed;
    GArray *shared;   // of stack entries, for whoever is idle
    GArray *deferred; // of Address
    unsigned busy;
    atomic_uint idle;
    atomic_bool stopped;
    GError *error;
} Trace;

// Shares half of the remainder of the oldest partly scanned array with other workers.
static bool array_share(Scanner *scanner, GArray *shared) {
    uint64_t *bottom = scanner->stack.data;
    for (size_t i = 1; i < MIN(scanner_depth(scanner), MOST_SHARED); i++) {
        Slices kept = {.entry = bottom[i - 1]};
        if (!(bottom[i] & RESUMED) || kept.end - kept.next < 2)
            continue;
        Slices given = {{kept.next + (kept.end - kept.next) / 2, kept.end}};
        kept.end = given.next;
        bottom[i - 1] = kept.entry;
        g_array_append_vals(shared, (uint64_t[]){given.entry, bottom[i]}, 2);
        return true;
    }
    return false;
}

// A small stack gives its older half, which leads to the most work; a deep one gives its top, which moves less.
static void stack_share(Scanner *scanner, GArray *shared) {
    uint64_t *bottom = scanner->stack.data;
    size_t depth = scanner_depth(scanner);
    bool deep = depth > 2UL * MOST_SHARED;
    size_t cut = deep ? depth - MOST_SHARED : depth / 2;
    cut += bottom[cut] & RESUMED ? 1 : 0;
    g_array_append_vals(shared, deep ? bottom + cut : bottom, deep ? depth - cut : cut);
    if (!deep)
        memmove(bottom, bottom + cut, (depth - cut) * sizeof *bottom);
    scanner->top -= shared->len;
}

static void work_share(Trace *trace, Scanner *scanner) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    if (trace->shared->len)
        return;
    if (!array_share(scanner, trace->shared))
        stack_share(scanner, trace->shared);
    g_cond_signal(&trace->changed);
}

// Waits for work. False once no worker has any.
static bool work_take(Trace *trace, Scanner *scanner, bool was_busy) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    trace->stopped |= scanner->error || progress_is_cancelled(trace->heap->vm->progress);
    trace->busy -= was_busy;
    trace->idle++;
    while (trace->busy && !trace->shared->len)
        g_cond_wait(&trace->changed, &trace->lock);
    trace->idle--;
    g_cond_broadcast(&trace->changed);
    if (!trace->shared->len || trace->stopped)
        return false;
    size_t taken = MIN(trace->shared->len, MOST_SHARED + 1); // only the roots are more, and none of them is resumed
    scanner->top = mempcpy(scanner->stack.data, &g_array_index(trace->shared, uint64_t, trace->shared->len - taken),
                           taken * sizeof(uint64_t));
    g_array_set_size(trace->shared, trace->shared->len - taken);
    trace->busy++;
    return true;
}

static void results_merge(Trace *trace, Scanner *scanner) {
    Marks *marks = trace->marks;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&trace->lock);
    trace->error = trace->error ?: g_steal_pointer(&scanner->error);
    tallies_add(marks->tallies, scanner->tallies, marks->tallies->len);
    g_array_append_vals(trace->deferred, scanner->deferred->data, scanner->deferred->len);
    marks->broken += scanner->broken;
    if (scanner->broken && !marks->damage)
        marks->damage = g_strdup_printf("a reference points to " ADDRESS_FORMAT ", where there is no object",
                                        scanner->first_broken);
}

static void trace_work(void *data, unsigned index G_GNUC_UNUSED) {
    Trace *trace = data;
    g_auto(Scanner) scanner = {trace->heap, trace->marks->starts.data, trace->follow, .defer = trace->defer};
    scanner_init(&scanner);
    for (bool busy = false; (busy = work_take(trace, &scanner, busy));)
        while (scanner_run(&scanner) && !scanner.error && !trace->stopped &&
               !progress_is_cancelled(trace->heap->vm->progress))
            if (trace->idle && scanner_depth(&scanner) > 2)
                work_share(trace, &scanner);
    results_merge(trace, &scanner);
}

// Traces from the entries on the shared stack.
static bool trace_run(Trace *trace, GError **error) {
    if (trace->shared->len)
        parallel_run(MIN(parallel_worker_count(), trace->heap->view.limit / WORDS_WORTH_A_THREAD + 1), trace_work,
                     trace);
    if (!trace->error)
        return progress_check(trace->heap->vm->progress, error);
    return fail_with(error, &trace->error);
}

static void root_push(Trace *trace, Position position) {
    if (position != NO_POSITION)
        g_array_append_val(trace->shared, position);
}

static void exact_roots_push(Trace *trace) {
    const FrozenHeap *heap = trace->heap;
    ARRAY_FOREACH (const HeapRoot, root, heap->roots) {
        if (root->conservative || root->keeper || (root->weak && !(trace->follow >> STRENGTH_WEAK & 1)))
            continue;
        if (root->weak && trace->defer)
            g_array_append_val(trace->deferred, root->object);
        else
            root_push(trace, view_position(&heap->view, root->object));
    }
}

// A region that is free but not yet recycled, as Shenandoah's trash is, holds only dead objects. So references into it
// are ignored.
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
    trace->defer = 0;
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
    // Deferred references and conservative roots may lead to a dead object, whose dangling references are no damage.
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
    Trace trace = {heap,
                   follow,
                   marks,
                   frozen_heap_is_walkable(heap) ? 0 : ~(1U << STRENGTH_STRONG),
                   .shared = shared,
                   .deferred = deferred};
    progress_begin(heap->vm->progress, "tracing the heap", 0);
    bool done = trace_from_roots(&trace, error);
    g_mutex_clear(&trace.lock);
    g_cond_clear(&trace.changed);
    return done;
}

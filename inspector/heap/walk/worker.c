// A walk is bound by latency: each object's size gives the next one's address. So a worker steps through several tasks
// in turn, one in each lane. The processor overlaps their chains of loads, and sizes take no branch.
#include "heap/walk/worker.h"

#include "base/bitmap.h"
#include "heap/walk/header_batch.h"
#include "model/free_chunk.h"

enum { FEW_WANTED = 256, COUNTERS = 1 << 16 };

// The members of a Shape that the fast loop needs, beside the tally that it writes. Reading the shared table there
// instead takes three more registers than there are, and makes a histogram 8% slower.
typedef struct {
    uint64_t klass_bits;
    uint32_t element_bytes, fixed_bytes;
    Tally tally;
} Counter;
_Static_assert(2 * sizeof(Counter) == sizeof(Shape), "its offset is a Shape's, rotated by one more bit");

typedef struct {
    Counter counters[COUNTERS];
    const Klass *wanted[COUNTERS]; // each counter's class, if the visitor wants it
    GPtrArray *counted;            // for each counter that is in use, the counter and its Klass
    WalkPlan *plan;
    const WalkOptions *options;
    void *share;
    GArray *tallies;
    Target *target;
    Window lanes[WALK_LANES];
    unsigned active;       // the lanes before this one have a task
    uint64_t wanted_count; // of the objects outside the fast loop
    HeaderBatch far_tasks;
    HeapObject *batch_end;
    HeapObject batch[VISITED_AT_ONCE + WALK_LANES];
    uint8_t buffers[WALK_LANES][WINDOW_BUFFER_BYTES];
} Worker;

// Hands the batch to the visitor if it has at least so many objects.
static inline void batch_flush(Worker *worker, size_t least) {
    size_t count = worker->batch_end - worker->batch;
    if (count < least)
        return;
    if (!worker->options->visitor->visit(worker->share, worker->batch, count, worker->options->data))
        plan_report_no_memory(worker->plan);
    worker->batch_end = worker->batch;
}

// Memory that a thread has allocated and not yet initialised holds its contents from before the last collection. That
// may be the old copy of a survivor, which must not be counted twice, and which has a forwarding pointer.
static inline bool is_old_copy(uintptr_t header) {
    return mark_is_forwarded(*(const uint8_t *)header);
}

ALWAYS_INLINE Counter *counter_of(Worker *worker, uint64_t klass_bits, unsigned rotation) {
    uint64_t rotated = klass_bits >> rotation | klass_bits << (-rotation & 63);
    return (Counter *)((char *)worker->counters + (rotated & (COUNTERS - 1) * sizeof(Counter)));
}

// Steps the first `count` lanes in turn, until one reaches its limit or an object that needs step_checked. Returns that
// lane. The other arguments are constants, and the locals are copies that can stay in registers.
ALWAYS_INLINE unsigned fast_loop(Worker *worker, unsigned count, HeaderFormat format, bool visits, bool allocating) {
    const unsigned rotation = (worker->plan->shapes->rotation + 1) % 64;
    const uint64_t alignment = worker->plan->shapes->alignment;
    HeapObject *batch_end = worker->batch_end;
    uintptr_t at[WALK_LANES];
    unsigned stuck = WALK_LANES;
#pragma GCC unroll 8
    for (unsigned i = 0; i < WALK_LANES; i++)
        at[i] = worker->lanes[i].at;
    for (;;) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < WALK_LANES; i++) {
            if (i == count)
                break;
            const Window *lane = &worker->lanes[i];
            const uint8_t *header = (const uint8_t *)at[i];
            stuck = i;
            if (G_UNLIKELY(at[i] >= lane->limit || (allocating && is_old_copy(at[i]))))
                goto out;
            uint64_t klass_bits = header_klass_bits(format, header);
            Counter *counter = counter_of(worker, klass_bits, rotation);
            counter->tally.instances++; // first, since a fresh page that is read and then written faults twice
            atomic_signal_fence(memory_order_seq_cst);
            if (G_UNLIKELY(counter->klass_bits != klass_bits)) {
                counter->tally.instances--;
                goto out;
            }
            uint64_t size = object_bytes(counter->fixed_bytes, counter->element_bytes,
                                         header_array_length(format, header), alignment);
            counter->tally.bytes += size;
            if (visits) {
                const Klass *klass = worker->wanted[counter - worker->counters];
                *batch_end = (HeapObject){at[i] + lane->to_address, load_u64(header), size, klass, lane->task.space, 0};
                batch_end += klass != NULL;
            }
            at[i] += size;
            __builtin_prefetch((const char *)at[i] + 1024); // a mapped heap would wait at each page
        }
        if (visits && batch_end >= worker->batch + VISITED_AT_ONCE) {
            worker->batch_end = batch_end;
            batch_flush(worker, 1);
            batch_end = worker->batch;
        }
    }
out:
    worker->batch_end = batch_end;
#pragma GCC unroll 8
    for (unsigned i = 0; i < WALK_LANES; i++)
        worker->lanes[i].at = at[i];
    return stuck;
}

// Filling the batch makes each step half again as long, whether or not its object is wanted. So the fast loop leaves
// wanted objects to step_checked for as long as they are few.
ALWAYS_INLINE unsigned fast_loop_for(Worker *worker, HeaderFormat format) {
    bool allocating = worker->plan->may_be_allocating;
    bool visits = worker->wanted_count > FEW_WANTED;
    if (worker->active == WALK_LANES && !allocating)
        return visits ? fast_loop(worker, WALK_LANES, format, true, false)
                      : fast_loop(worker, WALK_LANES, format, false, false);
    return visits ? fast_loop(worker, worker->active, format, true, allocating)
                  : fast_loop(worker, worker->active, format, false, allocating);
}

static __attribute__((noinline)) unsigned lanes_run(Worker *worker) {
    batch_flush(worker, VISITED_AT_ONCE);
    switch (worker->plan->shapes->vm->format.header) {
    case HEADER_NARROW:
        return fast_loop_for(worker, HEADER_NARROW);
    case HEADER_WIDE:
        return fast_loop_for(worker, HEADER_WIDE);
    default:
        return fast_loop_for(worker, HEADER_COMPACT);
    }
}

static void counter_fill(Worker *worker, const Shape *shape, const uint8_t *header) {
    const ShapeTable *shapes = worker->plan->shapes;
    uint64_t klass_bits = header_klass_bits(shapes->vm->format.header, header);
    Counter *counter = counter_of(worker, klass_bits, (shapes->rotation + 1) % 64);
    bool is_taken = counter->klass_bits && counter->klass_bits != UINT64_MAX;
    if (is_taken || shape->sized_by_field || (shape->is_wanted && worker->wanted_count <= FEW_WANTED))
        return;
    *counter = (Counter){klass_bits, shape->element_bytes, .fixed_bytes = shape->fixed_bytes};
    if (shape->is_wanted)
        worker->wanted[counter - worker->counters] = shape->klass;
    g_ptr_array_add(worker->counted, counter);
    g_ptr_array_add(worker->counted, (void *)shape->klass);
}

// Counts the object at an address in the lane's task, if there is one of at most `max_bytes`. Returns its size, or 0.
ALWAYS_INLINE uint64_t step_checked(Worker *worker, Window *lane, Address address, uint64_t max_bytes) {
    WindowObject object;
    if (!window_object(lane, worker->plan->shapes, address, &object) || object.size > max_bytes ||
        (worker->plan->may_be_allocating && is_old_copy(lane->at)))
        return 0;
    tally_add(tally_at(worker->tallies, object.shape->index), (Tally){1, object.size});
    if (lane->task.kind == RANGE_PACKED)
        counter_fill(worker, object.shape, object.bytes);
    if (object.shape->is_wanted) {
        batch_flush(worker, VISITED_AT_ONCE);
        worker->wanted_count++;
        *worker->batch_end++ =
            (HeapObject){address, load_u64(object.bytes), object.size, object.shape->klass, lane->task.space, 0};
    }
    return object.size;
}

// Moves the lane to an address in its task. False if the lane has lost its task, which is batched or unreadable.
static bool lane_advance(Worker *worker, Window *lane, Address address) {
    if (address - lane->to_address >= lane->limit &&
        header_batch_offer(&worker->far_tasks, worker->target, lane, address))
        return false;
    bool is_readable = window_advance(lane, worker->target, address);
    if (!is_readable)
        plan_report_break(worker->plan, &lane->task, address);
    return is_readable;
}

// In a growing range, the first incomplete object is the one that its thread is still initialising.
static void walk_growing(Worker *worker, Window *lane) {
    Span span = lane->task.span;
    for (Address at = span.start; at < span.end && lane_advance(worker, lane, at) && !is_old_copy(lane->at);) {
        uint64_t size = step_checked(worker, lane, at, span.end - at);
        if (size == 0 || lane->task.kind == RANGE_SINGLE)
            return;
        at += size;
    }
}

static void walk_marked(Worker *worker, Window *lane) {
    enum { WORDS = 2048, BITS = WORDS * 64 };
    const MarkBitmap *bitmap = &worker->plan->layout->bitmap;
    const WalkTask *task = &lane->task;
    uint64_t first = (task->span.start - bitmap->heap_start) >> bitmap->shift;
    uint64_t end = (task->span.end - bitmap->heap_start) >> bitmap->shift;
    Address free_from = task->span.start;
    uint64_t words[WORDS];
    for (uint64_t base = first / 64 * 64; base < end; base += BITS) {
        uint64_t bits = MIN(end - base, BITS);
        if (!target_read(worker->target, bitmap->bits + base / 8, words, align_up(bits, 64) / 8)) {
            plan_report_break(worker->plan, task, free_from);
            return;
        }
        BitCursor cursor = bits_between(words, MAX(first, base) - base, bits);
        for (uint64_t bit; bits_next(&cursor, &bit);) {
            Address at = bitmap->heap_start + ((base + bit) << bitmap->shift);
            uint64_t size = at >= free_from ? step_checked(worker, lane, at, task->range_end - at) : 0;
            if (size == 0) {
                plan_report_break(worker->plan, task, at);
                return;
            }
            free_from = at + size;
        }
    }
}

// A sweep may have joined the task's last chunk with the dead objects that begin the next, which stay as they were.
static void walk_free_list(Worker *worker, Window *lane) {
    const ObjectFormat *format = &worker->plan->shapes->vm->format;
    uint64_t least = align_up(FREE_CHUNK_HEADER_BYTES, format->alignment);
    Span span = lane->task.span;
    for (Address at = span.start; at < span.end;) {
        uint64_t size = 0;
        if (span.end - at >= least && window_advance(lane, worker->target, at))
            size = free_chunk_bytes(format, (const uint8_t *)lane->at) ?: step_checked(worker, lane, at, span.end - at);
        if (size == 0 || size > worker->plan->layout->reserved.end - at) {
            plan_report_break(worker->plan, &lane->task, at);
            return;
        }
        at += MAX(size, least);
    }
}

// A new task is claimed only while few wait and none is ready, which bounds them by HEADERS_AT_ONCE + WALK_LANES.
static bool lane_take(Worker *worker, Window *lane) {
    WalkTask task;
    if (header_batch_take(&worker->far_tasks, worker->target, false, lane))
        return true;
    if (!plan_claim(worker->plan, &task))
        return header_batch_take(&worker->far_tasks, worker->target, worker->active == 0, lane);
    *lane = window_of(task, lane->buffer);
    return true;
}

// Gives the lane a packed task, and walks any other kind on the way. False when there is none for now.
static bool lane_start(Worker *worker, Window *lane) {
    while (lane_take(worker, lane)) {
        if (lane->task.kind == RANGE_PACKED)
            return true;
        if (lane->task.kind == RANGE_MARKED)
            walk_marked(worker, lane);
        else if (lane->task.kind == RANGE_FREE_LIST)
            walk_free_list(worker, lane);
        else
            walk_growing(worker, lane);
    }
    return false;
}

// Steps a lane past the object or limit that stopped the fast loop. False if the lane has lost its task.
static bool lane_continue(Worker *worker, Window *lane) {
    Address address = lane->at + lane->to_address;
    Address end = lane->task.span.end;
    if (address < end && lane->at >= lane->limit)
        return lane_advance(worker, lane, address);
    uint64_t size = address < end ? step_checked(worker, lane, address, UINT64_MAX) : 0;
    lane->at += size;
    if (size == 0 && address != end)
        plan_report_break(worker->plan, &lane->task, address);
    return size != 0;
}

void walk_worker_run(WalkPlan *plan, const WalkOptions *options, void *share, GArray *tallies) {
    // Few of the Worker's pages may be used, and calloc might touch them all.
    Worker *worker = budget_map_sparse(sizeof *worker, WORKER_BYTES);
    if (!worker) {
        plan_report_no_memory(plan);
        return;
    }
    g_autoptr(GPtrArray) counted = worker->counted = g_ptr_array_new();
    worker->plan = plan;
    worker->options = options;
    worker->share = share;
    worker->tallies = tallies;
    worker->target = plan->shapes->vm->target;
    worker->batch_end = worker->batch;
    worker->counters[0].klass_bits = UINT64_MAX; // an empty counter must not match a null klass
    for (size_t i = 0; i < WALK_LANES; i++)
        worker->lanes[i].buffer = worker->buffers[i];
    for (;;) {
        while (worker->active < WALK_LANES && lane_start(worker, &worker->lanes[worker->active]))
            worker->active++;
        if (worker->active == 0)
            break;
        Window *lane;
        do
            lane = &worker->lanes[lanes_run(worker)];
        while (lane_continue(worker, lane));
        Window idle = *lane;
        *lane = worker->lanes[--worker->active];
        worker->lanes[worker->active] = idle;
    }
    batch_flush(worker, 1);
    for (guint i = 0; i < counted->len; i += 2)
        tally_add(tally_at(tallies, ((Klass *)counted->pdata[i + 1])->index), ((Counter *)counted->pdata[i])->tally);
    budget_unmap_sparse(worker, sizeof *worker, WORKER_BYTES);
}

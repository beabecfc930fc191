#include "heap/walk/plan.h"

#include "base/parallel.h"

enum {
    CHECK_INTERVAL_US = 250,
    OVERHANG_BYTES = 1024, // takes in the last object of most tasks that are cut anywhere
    FIRST_PROBE_BYTES = 2048,
    MAX_PROBE_BYTES = 128 * 1024,
    PROBE_RUN = 4,         // objects in a row that make a boundary plausible
    PROBE_NEW_KLASSES = 12 // each new Klass costs a read, and array content often looks like headers
};

unsigned plan_begin(WalkPlan *plan, const char *activity) {
    enum { SMALLEST_TASK = 64 * 1024, LARGEST_TASK = 2 << 20, BYTES_WORTH_A_THREAD = 2 << 20, TASKS_PER_LANE = 4 };
    uint64_t bytes = 0;
    for (guint i = 0; i < plan->ranges->len; i++)
        bytes += g_array_index(plan->ranges, Range, i).span.end - g_array_index(plan->ranges, Range, i).span.start;
    unsigned workers = MIN(parallel_worker_count(), bytes / BYTES_WORTH_A_THREAD + 1);
    if (workers > 2) // they take a quarter of the memory budget at most
        workers = MIN(workers, budget_allowed() / 4 / WORKER_BYTES + 1);
    plan->task_bytes = CLAMP(bytes / TASKS_PER_LANE / WALK_LANES / workers, SMALLEST_TASK, LARGEST_TASK);
    progress_begin(plan->shapes->vm->progress, activity, bytes);
    return workers;
}

typedef struct {
    Vm *vm;
    Address start, limit;
    const uint8_t *bytes; // from the start on, and a header more than `size`
    size_t size;
    int klass_reads_left;
} Probe;

// The size of the object at the address, if it looks like an ordinary unlocked one; else 0.
static uint64_t plausible_size(Probe *probe, Address address) {
    const ObjectFormat *format = &probe->vm->format;
    uint8_t copy[HEADER_MAX_BYTES];
    const uint8_t *header = address - probe->start < probe->size ? probe->bytes + (address - probe->start) : copy;
    if (header == copy && !target_read(probe->vm->target, address, copy, sizeof copy))
        return 0;
    uint64_t mark = load_u64(header);
    if ((mark & MARK_LOCK_BITS) != MARK_UNLOCKED_BITS ||
        (!format->mark.holds_klass && mark >> probe->vm->target->arch->address_bits != 0))
        return 0;
    Address named = pointer_decode(&format->klasses, header_klass_bits(format->header, header));
    const Klass *klass = klass_if_known(probe->vm, named);
    if (!klass && named && probe->klass_reads_left > 0) {
        klass = klass_probe(probe->vm, named);
        probe->klass_reads_left -= !klass;
    }
    if (!klass || klass->size_offset)
        return 0;
    return oop_size(format, klass, header_array_length(format->header, header));
}

static bool run_starts_at(Probe *probe, Address address) {
    for (int i = 0; i < PROBE_RUN; i++) {
        uint64_t size = plausible_size(probe, address);
        if (size == 0 || size >= probe->limit - address)
            return false;
        address += size;
    }
    return true;
}

// An address within `size` bytes from `start` at which an object seems to begin, or 0.
static Address boundary_guess(Vm *vm, Address start, size_t size, Address limit) {
    g_autofree uint8_t *bytes = g_malloc(size + HEADER_MAX_BYTES);
    Probe probe = {vm, start, limit, bytes, size, PROBE_NEW_KLASSES};
    if (!target_read(vm->target, start, bytes, size + HEADER_MAX_BYTES))
        return 0;
    for (size_t offset = 0; offset < size; offset += vm->format.alignment)
        if ((bytes[offset] & MARK_LOCK_BITS) == MARK_UNLOCKED_BITS && run_starts_at(&probe, start + offset))
            return start + offset;
    return 0;
}

// Where no boundary is found the heap is mostly array content, which a walk skips without reading it. So each try looks
// twice as far on, and over a longer stretch.
static Address task_end_find(const WalkPlan *plan, Span span, RangeKind kind) {
    Vm *vm = plan->shapes->vm;
    if (kind == RANGE_GROWING || kind == RANGE_SINGLE || (kind == RANGE_PACKED && !plan->guess_boundaries))
        return span.end;
    size_t probed = FIRST_PROBE_BYTES;
    for (uint64_t length = plan->task_bytes; length + plan->task_bytes / 2 < span.end - span.start; length *= 2) {
        Address cut = align_up(span.start + length, PAGE_BYTES);
        if (kind == RANGE_PACKED)
            cut = boundary_guess(vm, cut, MIN(probed, (span.end - cut) / 2), span.end);
        else if (kind == RANGE_FREE_LIST)
            cut = plan->layout->collector->block_start(vm->target, &plan->layout->blocks, cut);
        if (cut > span.start)
            return cut;
        probed = MIN(8 * probed, MAX_PROBE_BYTES);
    }
    return span.end;
}

static bool claim_locked(WalkPlan *plan, WalkTask *task) {
    Vm *vm = plan->shapes->vm;
    if (plan->next_range == plan->ranges->len || plan->interrupted || (plan->error && !plan->tolerant))
        return false;
    int64_t now = g_get_monotonic_time();
    if (now >= plan->next_check_us) {
        plan->interrupted = progress_is_cancelled(vm->progress) || (vm->target->running && !instant_holds(vm));
        plan->next_check_us = now + CHECK_INTERVAL_US;
    }
    if (plan->interrupted)
        return false;
    const Range *range = &g_array_index(plan->ranges, Range, plan->next_range);
    RangeKind cut_as = plan->starts_are_known ? RANGE_MARKED : range->kind;
    Span span = {MAX(plan->cursor, range->span.start), range->span.end};
    span.end = plan->cursor = task_end_find(plan, span, cut_as);
    Address read_end = cut_as == RANGE_MARKED ? MIN(span.end + OVERHANG_BYTES, range->span.end) : span.end;
    *task = (WalkTask){span, range->kind, range->space, range->span.end, .read_end = read_end};
    plan->next_range += span.end == range->span.end;
    vm->progress->done += span.end - span.start;
    return true;
}

bool plan_claim(WalkPlan *plan, WalkTask *task) {
    pthread_mutex_lock(&plan->shapes->lock);
    bool claimed = claim_locked(plan, task);
    pthread_mutex_unlock(&plan->shapes->lock);
    return claimed;
}

void plan_report_break(WalkPlan *plan, const WalkTask *task, Address at) {
    pthread_mutex_lock(&plan->shapes->lock);
    bool overran = at > task->span.end;
    plan->guess_failed |= overran && task->span.end < task->range_end;
    plan->lost_bytes += overran ? 0 : task->span.end - at;
    if (!plan->error)
        g_set_error(&plan->error, OOPSCOPE_ERROR, ERROR_TORN,
                    overran ? "an object in the %s space of %s runs past " ADDRESS_FORMAT
                            : "the %s space of %s has no object at " ADDRESS_FORMAT ", where one should start",
                    space_names[task->space], plan->shapes->vm->target->name, MIN(at, task->span.end));
    pthread_mutex_unlock(&plan->shapes->lock);
}

void plan_report_no_memory(WalkPlan *plan) {
    pthread_mutex_lock(&plan->shapes->lock);
    g_clear_error(&plan->error);
    visitor_fail(&plan->error);
    plan->tolerant = false;
    pthread_mutex_unlock(&plan->shapes->lock);
}

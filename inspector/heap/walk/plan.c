#include "heap/walk/plan.h"

#include "model/oop.h"

enum {
    LOCK_SPINS = 200,
    CHECK_INTERVAL_US = 250,
    FIRST_PROBE_BYTES = 2048,
    MAX_PROBE_BYTES = 128 * 1024,
    PROBE_RUN = 4,         // objects in a row that make a boundary plausible
    PROBE_NEW_KLASSES = 12 // each costs a read, and array content is full of false leads
};

// It is held for microseconds, and going to sleep takes longer than that.
void plan_lock(WalkPlan *plan) {
    for (int spins = 0; spins < LOCK_SPINS; spins++) {
        if (pthread_mutex_trylock(&plan->lock) == 0)
            return;
        for (int i = 0; i < 8; i++)
            cpu_relax();
    }
    pthread_mutex_lock(&plan->lock);
}

void plan_unlock(WalkPlan *plan) {
    pthread_mutex_unlock(&plan->lock);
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

// Where no boundary is found the heap is mostly array content, which is skipped and not read, so look ever further
// and for ever longer.
static void piece_shorten(const WalkPlan *plan, Piece *piece) {
    Span span = piece->span;
    if (piece->kind == RANGE_GROWING || piece->kind == RANGE_SINGLE ||
        (piece->kind == RANGE_PACKED && !plan->guess_boundaries))
        return;
    size_t probed = FIRST_PROBE_BYTES;
    for (uint64_t length = plan->piece_bytes; length + plan->piece_bytes / 2 < span.end - span.start; length *= 2) {
        Address cut = align_up(span.start + length, PAGE_BYTES);
        if (piece->kind == RANGE_PACKED)
            cut = boundary_guess(plan->vm, cut, MIN(probed, (span.end - cut) / 2), span.end);
        else if (piece->kind == RANGE_FREE_LIST)
            cut = plan->layout->collector->block_start(plan->vm->target, &plan->layout->blocks, cut);
        if (cut > span.start) {
            piece->span.end = cut;
            return;
        }
        probed = MIN(8 * probed, MAX_PROBE_BYTES);
    }
}

static bool claim_locked(WalkPlan *plan, Piece *piece) {
    Vm *vm = plan->vm;
    if (plan->next_range == plan->ranges->len || plan->interrupted || (plan->error && !plan->tolerant))
        return false;
    int64_t now = g_get_monotonic_time();
    if (now >= plan->next_check_us) {
        plan->interrupted = vm->progress->cancelled || (vm->target->running && !instant_holds(vm));
        plan->next_check_us = now + CHECK_INTERVAL_US;
    }
    if (plan->interrupted)
        return false;
    const Range *range = &g_array_index(plan->ranges, Range, plan->next_range);
    *piece =
        (Piece){{MAX(plan->cursor, range->span.start), range->span.end}, range->kind, range->space, range->span.end};
    piece_shorten(plan, piece);
    plan->cursor = piece->span.end;
    plan->next_range += piece->span.end == range->span.end;
    vm->progress->done += piece->span.end - piece->span.start;
    return true;
}

bool plan_claim(WalkPlan *plan, Piece *piece) {
    plan_lock(plan);
    bool claimed = claim_locked(plan, piece);
    plan_unlock(plan);
    return claimed;
}

void plan_report_break(WalkPlan *plan, const Piece *piece, Address at) {
    plan_lock(plan);
    bool overran = at > piece->span.end;
    plan->guess_failed |= overran && piece->span.end < piece->range_end;
    plan->lost_bytes += overran ? 0 : piece->span.end - at;
    if (!plan->error)
        g_set_error(&plan->error, OOPSCOPE_ERROR, ERROR_TORN,
                    overran ? "an object in the %s space of %s runs past " ADDRESS_FORMAT
                            : "the %s space of %s has no object at " ADDRESS_FORMAT ", where one should start",
                    space_names[piece->space], plan->vm->target->name, MIN(at, piece->span.end));
    plan_unlock(plan);
}

void plan_report_no_memory(WalkPlan *plan) {
    plan_lock(plan);
    g_clear_error(&plan->error);
    g_set_error(&plan->error, OOPSCOPE_ERROR, ERROR_FAILED,
                "there is not enough memory for the objects that were found");
    plan->tolerant = false;
    plan_unlock(plan);
}

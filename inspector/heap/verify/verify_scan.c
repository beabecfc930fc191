#include "heap/verify/verify_scan.h"

#include "base/parallel.h"
#include "model/threads.h"

#include <pthread.h>

enum { PIECE_BYTES = 128 * 1024, OVERHANG_BYTES = 4096, CACHED_KLASSES = 4096, PIECES_BETWEEN_CHECKS = 16 };
enum { HASH_BITS = 31 };

// The objects that start in a span of one range.
typedef struct {
    Span span;
    const Range *range;
} Piece;

typedef struct {
    Vm *vm;
    const Starts *starts;
    const ReferenceMap *const *maps;
    const GArray *stacks, *pieces;
    uint64_t unused_mark_bits;
    atomic_size_t next_piece;
    atomic_bool short_of_memory;

    pthread_mutex_t lock; // guards the rest
    Verdict *verdict;
    GArray *chunks;
} Scan;

typedef struct {
    uint64_t bits;
    const Klass *klass;
    const ReferenceMap *map;
} CachedKlass;

typedef struct {
    Scan *scan;
    uint64_t references;
    bool lenient; // in this piece
    CachedKlass klasses[CACHED_KLASSES];
    uint8_t window[PIECE_BYTES + OVERHANG_BYTES + HEADER_MAX_BYTES];
    uint8_t elements[PIECE_BYTES];
} Worker;

GArray *stack_spans_read(Vm *vm) {
    g_autoptr(GArray) threads = threads_list(vm);
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(Span));
    for (guint i = 0; i < threads->len; i++) {
        Span stack = thread_stack(vm, g_array_index(threads, Address, i));
        g_array_append_val(stacks, stack);
    }
    return stacks;
}

bool mark_is_sound(const MarkFormat *format, const Arch *arch, uint64_t raw, const GArray *stacks) {
    Mark mark = mark_decode(format, raw);
    if (mark.state == MARK_FORWARDED)
        return false;
    if (mark.state == MARK_THIN && !format->lock_stack) {
        for (guint i = 0; i < stacks->len; i++)
            if (span_contains(g_array_index(stacks, Span, i), raw))
                return true;
        return raw == 0; // while it inflates
    }
    if (mark.state == MARK_BIASED || mark.pointer)
        return mark.pointer >> arch->address_bits == 0 && (mark.state == MARK_BIASED || mark.pointer >= PAGE_BYTES);
    return format->holds_klass || raw >> (format->hash_shift + HASH_BITS) == 0;
}

static __attribute__((noinline, cold)) void suspect_add(Worker *worker, Fault fault) {
    Scan *scan = worker->scan;
    if (fault.kind == FAULT_REFERENCE && worker->lenient && span_contains(scan->starts->heap, fault.value))
        return;
    pthread_mutex_lock(&scan->lock);
    if (scan->verdict->faults->len < MAX_FAULTS)
        g_array_append_val(scan->verdict->faults, fault);
    else
        scan->verdict->overflowed = true;
    pthread_mutex_unlock(&scan->lock);
}

// Copies of what the inner loop needs, which the compiler can then keep in registers.
typedef struct {
    Starts starts;
    PointerEncoding oops;
    uint64_t references;
} Check;

static inline void slot_check(Worker *worker, Check *check, Address object, uint64_t offset, uint64_t stored) {
    Address target = check->oops.base + (stored << check->oops.shift);
    check->references += stored != 0;
    if (stored && G_UNLIKELY(!starts_contain(&check->starts, target)))
        suspect_add(worker, (Fault){FAULT_REFERENCE, object, object + offset, target, NULL});
}

static inline __attribute__((always_inline)) void references_check(Worker *worker, Check *check,
                                                                   const ReferenceMap *map, Address object,
                                                                   const uint8_t *bytes, uint64_t size) {
    ReferenceCursor cursor = references_begin(map, bytes, size);
    for (uint64_t offset; (offset = references_next(&cursor));)
        slot_check(worker, check, object, offset, reference_stored(map, bytes + offset));
    if (G_UNLIKELY(map->referent_offset))
        slot_check(worker, check, object, map->referent_offset, reference_stored(map, bytes + map->referent_offset));
    if (G_UNLIKELY(references_need_frames(map, bytes))) {
        pthread_mutex_lock(&worker->scan->lock);
        g_array_append_val(worker->scan->chunks, object);
        pthread_mutex_unlock(&worker->scan->lock);
    }
}

static Check check_begin(const Scan *scan) {
    return (Check){*scan->starts, scan->vm->format.oops, 0};
}

// For an object that reaches beyond the window. An array may be too large to hold, and is read in parts.
static __attribute__((noinline)) void large_object_check(Worker *worker, const ReferenceMap *map, const Oop *object) {
    Target *target = worker->scan->vm->target;
    Check check = check_begin(worker->scan);
    if (map->tail == TAIL_ELEMENTS) {
        Address end = oop_element_address(object, object->length);
        for (Address part = oop_element_address(object, 0); part < end; part += sizeof worker->elements) {
            size_t bytes = MIN(end - part, sizeof worker->elements);
            if (!target_read(target, part, worker->elements, bytes))
                break;
            for (size_t at = 0; at < bytes; at += map->reference_bytes)
                slot_check(worker, &check, object->address, part + at - object->address,
                           reference_stored(map, worker->elements + at));
        }
    } else {
        g_autofree uint8_t *bytes = g_try_malloc(object->size);
        if (!bytes)
            worker->scan->short_of_memory = true;
        else if (target_read(target, object->address, bytes, object->size))
            references_check(worker, &check, map, object->address, bytes, object->size);
    }
    worker->references += check.references;
}

static inline const CachedKlass *klass_lookup(Worker *worker, uint64_t bits) {
    CachedKlass *cached = &worker->klasses[bits * 0x9e3779b97f4a7c15 >> 52];
    if (G_UNLIKELY(cached->bits != bits)) {
        const Vm *vm = worker->scan->vm;
        const Klass *klass = klass_if_known(vm, pointer_decode(&vm->format.klasses, bits));
        *cached = (CachedKlass){bits, klass, klass ? worker->scan->maps[klass->index] : NULL};
    }
    return cached;
}

// Fills in the class and the size; false if the header has changed since the walk.
static inline bool header_decode(Worker *worker, const ObjectFormat *format, const uint8_t *bytes, uint64_t held,
                                 Oop *object, const ReferenceMap **map) {
    const CachedKlass *cached = klass_lookup(worker, header_klass_bits(format->header, bytes));
    const Klass *klass = object->klass = cached->klass;
    *map = cached->map;
    if (G_UNLIKELY(!klass))
        return false;
    object->length = header_array_length(format->header, bytes);
    object->size = align_up(klass->fixed_bytes + (uint64_t)object->length * klass->element_bytes, format->alignment);
    if (G_LIKELY(!klass->size_offset))
        return true;
    uint32_t count = 0;
    if (klass->size_offset + sizeof count <= held)
        count = load_u32(bytes + klass->size_offset);
    else
        target_read(worker->scan->vm->target, object->address + klass->size_offset, &count, sizeof count);
    return (object->size = oop_size(format, klass, count)) != 0;
}

// Where objects lie one after another, each must be followed by the next or by the end of the range.
static void end_check(Worker *worker, const Range *range, Address object, Address end) {
    if (end > range->span.end)
        suspect_add(worker, (Fault){FAULT_HEADER, object, object, .value = end});
    else if (end < range->span.end && range->kind == RANGE_PACKED && !starts_contain(worker->scan->starts, end))
        suspect_add(worker, (Fault){FAULT_HEADER, object, end, .value = 0});
}

static void piece_scan(Worker *worker, const Piece *piece) {
    Scan *scan = worker->scan;
    const ObjectFormat format = scan->vm->format;
    const Range *range = piece->range;
    Address first = starts_next(scan->starts, piece->span);
    if (piece->span.start == range->span.start && first != range->span.start && range->kind == RANGE_PACKED)
        suspect_add(worker, (Fault){FAULT_HEADER, .slot = range->span.start});
    if (first == piece->span.end)
        return;
    Address window_end = MIN(piece->span.end + OVERHANG_BYTES, range->span.end);
    const uint8_t *window = target_view(scan->vm->target, first, window_end - first + HEADER_MAX_BYTES);
    if (!window && !target_read(scan->vm->target, first, worker->window, window_end - first)) {
        suspect_add(worker, (Fault){FAULT_HEADER, .slot = first});
        return;
    }
    window = window ?: worker->window;
    worker->lenient = scan->verdict->lenient && range->space >= SPACE_OLD;
    Check check = check_begin(scan);
    const uint64_t unused_mark_bits = scan->unused_mark_bits;
    // The bitmap gives each next address, so that no object waits for the size of the one before it.
    for (Address base = first & -(Address)(64 * WORD_BYTES); base < piece->span.end; base += 64UL * WORD_BYTES) {
        for (uint64_t bits = check.starts.words[(base - check.starts.heap.start) / WORD_BYTES / 64]; bits;
             bits &= bits - 1) {
            Oop object = {.address = base + (Address)__builtin_ctzll(bits) * WORD_BYTES};
            if (G_UNLIKELY(object.address - first >= piece->span.end - first))
                continue;
            const uint8_t *bytes = window + (object.address - first);
            const ReferenceMap *map;
            if (G_UNLIKELY(!header_decode(worker, &format, bytes, window_end - object.address, &object, &map))) {
                suspect_add(worker, (Fault){FAULT_HEADER, .slot = object.address});
                continue;
            }
            Address end = object.address + object.size;
            if (G_UNLIKELY(end >= range->span.end || !starts_contain(&check.starts, end))) {
                end_check(worker, range, object.address, end);
                // A thread may still be filling the last object of its TLAB.
                if (end > range->span.end || (range->kind == RANGE_GROWING && range->space == SPACE_EDEN))
                    continue;
            }
            uint64_t mark = load_u64(bytes);
            if (G_UNLIKELY((mark & unused_mark_bits) != MARK_UNLOCKED_BITS) &&
                !mark_is_sound(&format.mark, scan->vm->target->arch, mark, scan->stacks))
                suspect_add(worker, (Fault){FAULT_MARK, object.address, object.address, mark, NULL});
            if (G_LIKELY(end <= window_end)) {
                references_check(worker, &check, map, object.address, bytes, object.size);
            } else if (!reference_map_is_leaf(map)) {
                Oop large = object;
                large_object_check(worker, map, &large);
            }
        }
    }
    worker->references += check.references;
}

static void scan_work(void *data, unsigned index G_GNUC_UNUSED) {
    Scan *scan = data;
    Vm *vm = scan->vm;
    g_autofree Worker *worker = g_new0(Worker, 1);
    worker->scan = scan;
    for (size_t i; (i = scan->next_piece++) < scan->pieces->len;) {
        piece_scan(worker, &g_array_index(scan->pieces, Piece, i));
        vm->progress->done++;
        if (i % PIECES_BETWEEN_CHECKS == 0 && (vm->progress->cancelled || (vm->target->running && !instant_holds(vm))))
            scan->next_piece = scan->pieces->len;
    }
    pthread_mutex_lock(&scan->lock);
    scan->verdict->references += worker->references;
    pthread_mutex_unlock(&scan->lock);
}

static GArray *pieces_cut(const GArray *ranges) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        for (Address start = range->span.start; start < range->span.end; start += PIECE_BYTES)
            g_array_append_vals(pieces, &(Piece){{start, MIN(start + PIECE_BYTES, range->span.end)}, range}, 1);
    }
    return pieces;
}

bool heap_scan(ReferenceMaps *maps, const Starts *starts, Verdict *verdict, GArray *chunks, GError **error) {
    enum { LOCK_AND_BIAS_BITS = 7, PIECES_WORTH_A_THREAD = 16 };
    Vm *vm = maps->vm;
    const MarkFormat *format = &vm->format.mark;
    g_autoptr(GArray) pieces = pieces_cut(verdict->census.layout->ranges);
    g_autoptr(GArray) stacks = stack_spans_read(vm);
    Scan scan = {
        vm,
        starts,
        reference_maps_complete(maps),
        stacks,
        pieces,
        (format->holds_klass ? 0 : UINT64_MAX << (format->hash_shift + HASH_BITS)) | LOCK_AND_BIAS_BITS,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .verdict = verdict,
        .chunks = chunks,
    };
    if (!reader_check(vm->reader, error))
        return false;
    progress_begin(vm->progress, "checking references", pieces->len);
    parallel_run(MIN(parallel_worker_count(), pieces->len / PIECES_WORTH_A_THREAD + 1), scan_work, &scan);
    return progress_check(vm->progress, error) &&
           (!scan.short_of_memory || fail(error, ERROR_FAILED, "there is not enough memory to read a large object"));
}

// A walk is bound by latency: each object's size gives the next one's address. So a worker steps through several
// pieces in turn, whose chains of loads the processor overlaps, and works out sizes without a branch.
#include "heap/walk/worker.h"

#include "heap/walk/hops.h"
#include "model/free_chunk.h"
#include "model/oop.h"

#include <sys/mman.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    WINDOW_BYTES = 128 * 1024, // the lanes' windows together stay in the second-level cache
    LONG_JUMP = 4096,          // skipping more than this is worth a system call
    SLOTS = 1 << 16,
    SLOT_SHIFT = 5,
    KLASS_SPACING_SHIFT = 8, // no two Klasses are closer than 256 bytes
    BATCH = 512,
    FEW_WANTED = 256,
};

// A direct-mapped cache from a header's klass bits to all that a step needs. An object takes
// (length * element_bytes + rounded_bytes) & alignment_mask, where an instance's "length" is whatever lies there.
typedef struct {
    uint64_t klass_bits;
    uint32_t element_bytes, rounded_bytes;
    Tally tally;
} Slot;
_Static_assert(sizeof(Slot) == 1 << SLOT_SHIFT, "a slot's offset is made by a rotation");

// Positions are pointers into our own memory, held as integers since a bad length takes one far outside its buffer.
typedef struct {
    uintptr_t at, limit; // a header that starts below the limit is wholly inside the window
    uintptr_t window_end;
    uint64_t to_address; // added to a position
    size_t window_bytes;
    uint8_t *buffer;
    Piece piece;
} Lane;

struct WalkWorker {
    Slot slots[SLOTS];
    const Klass *wanted[SLOTS]; // the slot's class if the visitor wants it
    Vm *vm;
    const WalkOptions *options;
    WalkPlan *plan;
    void *share;
    unsigned rotation; // takes klass bits to a slot's offset
    uint64_t alignment_mask;
    Lane lanes[WALK_LANES];
    unsigned active;      // the lanes before this one have a piece
    GArray *filled;       // of Filled
    GArray *tallies;      // of what no slot holds
    const Klass *mirrors; // java.lang.Class can have no slot, and is common
    uint64_t mirror_bits;
    bool mirrors_wanted;
    unsigned wanted_slowly; // objects; see sprints_visit
    Hops hops;
    HeapObject *batch_end;
    HeapObject batch[BATCH + WALK_LANES];
    uint8_t buffers[WALK_LANES][WINDOW_BYTES + 64];
};

typedef struct {
    Slot *slot;
    const Klass *klass;
} Filled;

WalkWorker *walk_worker_new(Vm *vm, const WalkOptions *options) {
    // Not calloc, which may clear the table and so touch all of it; a walk uses few of its pages. Huge ones
    // would save a millisecond, but can take twenty where the kernel must first find them.
    WalkWorker *worker = mmap(NULL, sizeof *worker, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (worker == MAP_FAILED)
        return NULL;
    worker->vm = vm;
    worker->options = options;
    worker->batch_end = worker->batch;
    unsigned spacing = KLASS_SPACING_SHIFT - MIN(vm->format.klasses.shift, KLASS_SPACING_SHIFT);
    worker->rotation = (spacing - SLOT_SHIFT) % 64;
    worker->alignment_mask = -(uint64_t)vm->format.alignment;
    worker->slots[0].klass_bits = UINT64_MAX; // an empty slot must not match a null klass
    worker->filled = g_array_new(FALSE, FALSE, sizeof(Filled));
    worker->tallies = g_array_new(FALSE, TRUE, sizeof(Tally));
    for (unsigned i = 0; i < WALK_LANES; i++)
        worker->lanes[i].buffer = worker->buffers[i];
    return worker;
}

void walk_worker_free(WalkWorker *worker) {
    g_array_unref(worker->filled);
    g_array_unref(worker->tallies);
    munmap(worker, sizeof *worker);
}

static void tally_move(Tally *from, GArray *tallies, uint32_t index) {
    if (from->instances == 0)
        return;
    if (index >= tallies->len)
        g_array_set_size(tallies, index + 1);
    g_array_index(tallies, Tally, index).instances += from->instances;
    g_array_index(tallies, Tally, index).bytes += from->bytes;
    *from = (Tally){0};
}

void walk_worker_drain(WalkWorker *worker, GArray *tallies) {
    for (guint i = 0; i < worker->filled->len; i++) {
        const Filled *filled = &g_array_index(worker->filled, Filled, i);
        tally_move(&filled->slot->tally, tallies, filled->klass->index);
    }
    for (guint i = 0; i < worker->tallies->len; i++)
        tally_move(&g_array_index(worker->tallies, Tally, i), tallies, i);
}

static void batch_flush(WalkWorker *worker) {
    const WalkOptions *options = worker->options;
    size_t count = worker->batch_end - worker->batch;
    if (count && !options->visitor->visit(worker->share, worker->batch, count, options->data))
        plan_report_no_memory(worker->plan);
    worker->batch_end = worker->batch;
}

static inline void batch_make_room(WalkWorker *worker) {
    if (worker->batch_end >= worker->batch + BATCH)
        batch_flush(worker);
}

// Visiting makes each step half again as long, whether or not its object is wanted. So a wanted class gets no slot
// until the worker has met more than a few such objects.
static inline bool sprints_visit(const WalkWorker *worker) {
    return worker->wanted_slowly > FEW_WANTED;
}

ALWAYS_INLINE Slot *slot_of(WalkWorker *worker, uint64_t klass_bits, unsigned rotation) {
    uint64_t rotated = klass_bits >> rotation | klass_bits << (-rotation & 63);
    return (Slot *)((char *)worker->slots + (rotated & (SLOTS - 1) << SLOT_SHIFT));
}

// Where an object is being born lies whatever lay there before the last collection. That may be the old copy of a
// survivor, which must not be counted twice, and is told by its forwarding mark.
static inline bool is_old_copy(const uint8_t *header) {
    return (header[0] & MARK_LOCK_BITS) == MARK_FORWARDED_BITS;
}

// Counts the object at a position and returns its size, or 0 if its class has no slot. `batch_end` is NULL
// without a visitor.
ALWAYS_INLINE uint64_t step(WalkWorker *worker, const Lane *lane, uintptr_t at, HeaderFormat format,
                            HeapObject **batch_end, unsigned rotation, uint64_t alignment_mask) {
    const uint8_t *header = (const uint8_t *)at;
    uint64_t klass_bits = header_klass_bits(format, header);
    Slot *slot = slot_of(worker, klass_bits, rotation);
    // Writing first spares a fresh page of the table a second fault, which would interrupt the other workers.
    slot->tally.instances++;
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(slot->klass_bits != klass_bits, 0)) {
        slot->tally.instances--;
        return 0;
    }
    uint64_t size =
        ((uint64_t)header_array_length(format, header) * slot->element_bytes + slot->rounded_bytes) & alignment_mask;
    slot->tally.bytes += size;
    if (batch_end) {
        const Klass *klass = worker->wanted[slot - worker->slots];
        **batch_end = (HeapObject){at + lane->to_address, load_u64(header), size, klass, lane->piece.space, 0};
        *batch_end += klass != NULL;
    }
    if (size == 0)
        __builtin_unreachable();
    return size;
}

// Steps the first `count` lanes in turn, until one reaches its limit or a class without a slot. Returns that lane.
ALWAYS_INLINE unsigned sprint(WalkWorker *worker, unsigned count, HeaderFormat format, bool visiting, bool wary) {
    const unsigned rotation = worker->rotation;
    const uint64_t alignment_mask = worker->alignment_mask;
    uintptr_t at[WALK_LANES];
    HeapObject *batch_end = worker->batch_end; // in a register, or each step would wait for the last one's store
    unsigned stuck = WALK_LANES;
#pragma GCC unroll 8
    for (unsigned i = 0; i < WALK_LANES; i++)
        at[i] = worker->lanes[i].at;
    for (;;) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < WALK_LANES; i++) {
            if (i == count)
                break;
            const Lane *lane = &worker->lanes[i];
            uint64_t size = 0;
            if (__builtin_expect(at[i] >= lane->limit || (wary && is_old_copy((const uint8_t *)at[i])), 0) ||
                !(size = step(worker, lane, at[i], format, visiting ? &batch_end : NULL, rotation, alignment_mask))) {
                stuck = i;
                goto out;
            }
            at[i] += size;
            __builtin_prefetch((const char *)at[i] + 1024); // a mapped heap would wait at each page
        }
        if (visiting && batch_end >= worker->batch + BATCH) {
            worker->batch_end = batch_end;
            batch_flush(worker);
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

ALWAYS_INLINE unsigned sprint_with_format(WalkWorker *worker, HeaderFormat format) {
    bool wary = worker->plan->expects_births;
    bool visiting = sprints_visit(worker);
    if (worker->active == WALK_LANES && !wary)
        return visiting ? sprint(worker, WALK_LANES, format, true, false)
                        : sprint(worker, WALK_LANES, format, false, false);
    return visiting ? sprint(worker, worker->active, format, true, wary)
                    : sprint(worker, worker->active, format, false, wary);
}

static __attribute__((noinline)) unsigned lanes_sprint(WalkWorker *worker) {
    batch_make_room(worker);
    switch (worker->vm->format.header) {
    case HEADER_NARROW:
        return sprint_with_format(worker, HEADER_NARROW);
    case HEADER_WIDE:
        return sprint_with_format(worker, HEADER_WIDE);
    default:
        return sprint_with_format(worker, HEADER_COMPACT);
    }
}

static void lane_show(Lane *lane, Address address, const uint8_t *window, size_t size) {
    lane->at = (uintptr_t)window;
    lane->to_address = address - lane->at;
    lane->window_end = lane->at + size;
    lane->limit = size == lane->piece.span.end - address ? lane->window_end : lane->window_end - HEADER_MAX_BYTES + 1;
}

static bool is_long_jump(const Lane *lane, Address address) {
    return lane->window_end && address - (lane->window_end + lane->to_address) + HEADER_MAX_BYTES > LONG_JUMP;
}

// Moves the lane's window to an address in its piece. False if that cannot be read.
static bool lane_seek(WalkWorker *worker, Lane *lane, Address address) {
    Target *target = worker->vm->target;
    uint64_t left = lane->piece.span.end - address;
    size_t size = left;
    const uint8_t *window = target_view(target, address, left + HEADER_MAX_BYTES);
    if (!window) {
        lane->window_bytes = is_long_jump(lane, address) ? HOP_BYTES : MIN(lane->window_bytes * 4, WINDOW_BYTES);
        window = lane->buffer;
        size = target->ops->read(target, &(Slice){address, lane->buffer, MIN(left, lane->window_bytes)}, 1);
        if (size < MIN(left, HEADER_MAX_BYTES))
            return false;
    }
    lane_show(lane, address, window, size);
    return true;
}

// True if the lane has given up its piece, to go on at the address as a hop.
static bool lane_hop(WalkWorker *worker, const Lane *lane, Address address) {
    bool far = lane->window_end ? is_long_jump(lane, address) : lane->piece.space == SPACE_HUMONGOUS;
    if (!far || worker->vm->target->ops->view)
        return false;
    hops_add(&worker->hops, (Hop){lane->piece, address});
    return true;
}

static const Klass *klass_resolve(WalkWorker *worker, uint64_t klass_bits, bool *wanted) {
    const WalkOptions *options = worker->options;
    if (worker->mirrors && klass_bits == worker->mirror_bits) {
        *wanted = worker->mirrors_wanted;
        return worker->mirrors;
    }
    plan_lock(worker->plan);
    const Klass *klass = klass_probe_afresh(worker->vm, pointer_decode(&worker->vm->format.klasses, klass_bits));
    *wanted = klass && options->visitor && (!options->visitor->wants || options->visitor->wants(klass, options->data));
    plan_unlock(worker->plan);
    if (klass && klass->kind == KLASS_MIRROR) {
        worker->mirrors = klass;
        worker->mirror_bits = klass_bits;
        worker->mirrors_wanted = *wanted;
    }
    return klass;
}

// A class that finds its slot taken stays without one, which takes Klasses that lie 16 MiB apart.
static void slot_offer(WalkWorker *worker, const Klass *klass, uint64_t klass_bits, bool wanted) {
    Slot *slot = slot_of(worker, klass_bits, worker->rotation);
    if (klass->size_offset || slot->rounded_bytes)
        return;
    if (wanted && !sprints_visit(worker)) {
        worker->wanted_slowly++;
        return;
    }
    *slot = (Slot){klass_bits, klass->element_bytes, klass->fixed_bytes + worker->vm->format.alignment - 1, {0}};
    if (wanted)
        worker->wanted[slot - worker->slots] = klass;
    g_array_append_vals(worker->filled, &(Filled){slot, klass}, 1);
}

// Counts the object at the lane's position, whatever its class, if it is whole and takes at most `room` bytes.
// Returns its size, or 0.
static uint64_t step_slowly(WalkWorker *worker, const Lane *lane, uint64_t room) {
    const ObjectFormat *format = &worker->vm->format;
    const uint8_t *header = (const uint8_t *)lane->at;
    Address address = lane->at + lane->to_address;
    uint64_t klass_bits = header_klass_bits(format->header, header);
    bool wanted;
    const Klass *klass = klass_resolve(worker, klass_bits, &wanted);
    if (!klass || (worker->plan->expects_births && is_old_copy(header)))
        return 0;
    uint32_t count = 0;
    uint32_t count_offset = oop_count_offset(format, klass);
    if (lane->at + count_offset + sizeof count <= lane->window_end)
        count = load_u32(header + count_offset);
    else if (!target_read(worker->vm->target, address + count_offset, &count, sizeof count))
        return 0;
    uint64_t size = oop_size(format, klass, count);
    if (size == 0 || size > room)
        return 0;
    slot_offer(worker, klass, klass_bits, wanted);
    tally_move(&(Tally){1, size}, worker->tallies, klass->index);
    if (wanted)
        *worker->batch_end++ = (HeapObject){address, load_u64(header), size, klass, lane->piece.space, 0};
    return size;
}

// Counts the object at an address in the lane's piece, which it checks first. Returns its size, or 0.
static inline uint64_t step_carefully(WalkWorker *worker, Lane *lane, Address address, uint64_t room) {
    HeaderFormat format = worker->vm->format.header;
    lane->at = address - lane->to_address;
    if (lane->at >= lane->limit && !lane_seek(worker, lane, address))
        return 0;
    batch_make_room(worker);
    const uint8_t *header = (const uint8_t *)lane->at;
    uint64_t klass_bits = header_klass_bits(format, header);
    const Slot *slot = slot_of(worker, klass_bits, worker->rotation);
    if (slot->klass_bits != klass_bits)
        return step_slowly(worker, lane, room);
    if ((uint64_t)header_array_length(format, header) * slot->element_bytes + slot->rounded_bytes -
            ~worker->alignment_mask >
        room)
        return 0;
    return step(worker, lane, lane->at, format, sprints_visit(worker) ? &worker->batch_end : NULL, worker->rotation,
                worker->alignment_mask);
}

// The first thing that is not a whole object is the one that is being born.
static void walk_growing(WalkWorker *worker, Lane *lane) {
    Span span = lane->piece.span;
    for (Address address = lane->at + lane->to_address; address < span.end;) {
        if (address - lane->to_address >= lane->limit) {
            if (lane_hop(worker, lane, address))
                return;
            if (!lane_seek(worker, lane, address)) {
                plan_report_break(worker->plan, &lane->piece, address);
                return;
            }
        }
        if (is_old_copy((const uint8_t *)(address - lane->to_address)))
            return;
        uint64_t size = step_carefully(worker, lane, address, span.end - address);
        if (size == 0 || lane->piece.kind == RANGE_SINGLE)
            return;
        address += size;
    }
}

// The piece ends at any address, so its last object may reach past it, and that one's header too.
static void walk_marked(WalkWorker *worker, Lane *lane) {
    enum { WORDS = 2048 };
    const MarkBitmap *bitmap = &worker->plan->layout->bitmap;
    Piece piece = lane->piece;
    lane->piece.span.end = MIN(piece.span.end + HEADER_MAX_BYTES, piece.range_end);
    uint64_t first = (piece.span.start - bitmap->heap_start) >> bitmap->shift;
    uint64_t last = (piece.span.end - bitmap->heap_start) >> bitmap->shift;
    Address free_from = piece.span.start;
    uint64_t words[WORDS];
    for (uint64_t base = first / 64; base * 64 < last; base += WORDS) {
        size_t count = MIN((last + 63) / 64 - base, WORDS);
        if (!target_read(worker->vm->target, bitmap->bits + base * sizeof *words, words, count * sizeof *words)) {
            plan_report_break(worker->plan, &piece, free_from);
            return;
        }
        for (size_t i = 0; i < count; i++) {
            for (uint64_t word = words[i]; word; word &= word - 1) {
                Address address = bitmap->heap_start + (((base + i) * 64 + __builtin_ctzll(word)) << bitmap->shift);
                if (!span_contains(piece.span, address))
                    continue;
                uint64_t size =
                    address >= free_from ? step_carefully(worker, lane, address, piece.range_end - address) : 0;
                if (size == 0) {
                    plan_report_break(worker->plan, &piece, address);
                    return;
                }
                free_from = address + size;
            }
        }
    }
}

// A sweep may have joined the piece's last chunk with the dead objects that begin the next, which stay as they were.
static void walk_free_list(WalkWorker *worker, Lane *lane) {
    const ObjectFormat *format = &worker->vm->format;
    uint64_t least = align_up(FREE_CHUNK_HEADER_BYTES, format->alignment);
    Span span = lane->piece.span;
    for (Address address = span.start; address < span.end;) {
        uint64_t size = 0;
        if (span.end - address >= least &&
            (address - lane->to_address < lane->limit || lane_seek(worker, lane, address))) {
            const uint8_t *header = (const uint8_t *)(address - lane->to_address);
            __builtin_prefetch(header + 1024);
            size = free_chunk_bytes(format, header) ?: step_carefully(worker, lane, address, span.end - address);
        }
        if (size == 0 || size > worker->plan->layout->reserved.end - address) {
            plan_report_break(worker->plan, &lane->piece, address);
            return;
        }
        address += MAX(size, least);
    }
}

// False, with a break reported, if the hop's address cannot be read.
static bool lane_land(WalkWorker *worker, Lane *lane, const Landing *landing) {
    *lane = (Lane){.window_bytes = HOP_BYTES, .buffer = lane->buffer, .piece = landing->hop.piece};
    if (landing->size)
        lane_show(lane, landing->hop.address, memcpy(lane->buffer, landing->bytes, HOP_BYTES), landing->size);
    else if (!lane_seek(worker, lane, landing->hop.address))
        plan_report_break(worker->plan, &lane->piece, landing->hop.address);
    return lane->window_end != 0;
}

// Gives the lane a hop that has landed, or else a new piece. False if there is neither.
static bool lane_take(WalkWorker *worker, Lane *lane) {
    Target *target = worker->vm->target;
    const Landing *landing;
    do {
        Piece piece;
        landing = hops_next(&worker->hops, target, false);
        if (!landing && plan_claim(worker->plan, &piece)) {
            *lane = (Lane){
                .to_address = piece.span.start, .window_bytes = HOP_BYTES, .buffer = lane->buffer, .piece = piece};
            return true;
        }
        landing = landing ?: hops_next(&worker->hops, target, worker->active == 0);
    } while (landing && !lane_land(worker, lane, landing));
    return landing != NULL;
}

// Gives the lane a packed piece, walking any other kind on the way. False when there is none for now.
static bool lane_start(WalkWorker *worker, Lane *lane) {
    while (lane_take(worker, lane)) {
        if (lane->piece.kind == RANGE_PACKED)
            return true;
        if (lane->piece.kind == RANGE_MARKED)
            walk_marked(worker, lane);
        else if (lane->piece.kind == RANGE_FREE_LIST)
            walk_free_list(worker, lane);
        else
            walk_growing(worker, lane);
    }
    return false;
}

// Gets a lane that a sprint left stuck going again. False when it has its piece no more.
static bool lane_continue(WalkWorker *worker, Lane *lane) {
    Address address = lane->at + lane->to_address;
    Address end = lane->piece.span.end;
    if (address < end && lane->at >= lane->limit) {
        if (lane_hop(worker, lane, address))
            return false;
        if (lane_seek(worker, lane, address))
            return true;
    }
    uint64_t size = address < end && lane->at < lane->limit ? step_slowly(worker, lane, UINT64_MAX) : 0;
    lane->at += size;
    if (size == 0 && address != end)
        plan_report_break(worker->plan, &lane->piece, address);
    return size != 0;
}

// A new piece is claimed only while few hops wait and none has landed, which bounds them by HOPS_AT_ONCE + WALK_LANES.
void walk_worker_run(WalkWorker *worker, WalkPlan *plan, void *share) {
    worker->plan = plan;
    worker->share = share;
    for (;;) {
        while (worker->active < WALK_LANES && lane_start(worker, &worker->lanes[worker->active]))
            worker->active++;
        if (worker->active == 0)
            break;
        Lane *lane;
        do
            lane = &worker->lanes[lanes_sprint(worker)];
        while (lane_continue(worker, lane));
        Lane idle = *lane;
        *lane = worker->lanes[--worker->active];
        worker->lanes[worker->active] = idle;
    }
    batch_flush(worker);
}

#include "heap/trace/traced_walk.h"

#include "base/parallel.h"
#include "heap/trace/trace.h"

enum { PIECE_BYTES = 2 << 20, PIECES_WORTH_A_THREAD = 2, BATCH = 512, MAX_STEPPED_BYTES = 32 << 20 };

static bool memory_lack(GError **error) {
    return fail(error, ERROR_FAILED, "there is not enough memory for the objects that were found");
}

// Steps from the region's bottom over objects, dead or alive, and over memory that was never used. What a retired TLAB
// has left may mislead it, but then hardly to the very address. So only `true` proves anything.
static bool steps_lead_to(Vm *vm, const Region *region, Address address) {
    const ObjectFormat *format = &vm->format;
    size_t length = address - region->bottom;
    g_autofree uint8_t *bytes = length <= MAX_STEPPED_BYTES ? g_try_malloc0(length + HEADER_MAX_BYTES) : NULL;
    if (!bytes || !target_read(vm->target, region->bottom, bytes, length))
        return false;
    size_t at = 0;
    while (at < length) {
        if (load_u64(bytes + at) == 0 && header_klass_bits(format->header, bytes + at) == 0) {
            at += WORD_BYTES;
            continue;
        }
        const Klass *klass =
            klass_probe(vm, pointer_decode(&format->klasses, header_klass_bits(format->header, bytes + at)));
        uint32_t count_offset = klass ? oop_count_offset(format, klass) : 0;
        uint64_t size =
            klass && count_offset < length - at ? oop_size(format, klass, load_u32(bytes + at + count_offset)) : 0;
        if (size == 0)
            return false;
        at += align_up(size, MAX(region->alignment, 1));
    }
    return at == length;
}

// The usual question about an address is whether an object starts there, and the usual answer needs no trace.
static bool object_find_in_place(Vm *vm, const HeapLayout *layout, Address address, HeapObject *found) {
    const Region *region = heap_layout_find(layout, address);
    Oop object;
    if (!region || region->space == SPACE_NONE || region->is_moving || region->continues_object ||
        !steps_lead_to(vm, region, address) || !oop_probe(vm, address, &object) ||
        (object.mark & MARK_LOCK_BITS) == MARK_FORWARDED_BITS)
        return false;
    *found = (HeapObject){address, object.mark, object.size, object.klass, region->space, region_age(region)};
    return true;
}

static bool object_show(const WalkOptions *options, const HeapObject *object, Census *census, GError **error) {
    const Visitor *visitor = options->visitor;
    if (!(options->spaces >> object->space & 1))
        return true;
    g_array_set_size(census->tallies, object->klass->index + 1);
    g_array_index(census->tallies, Tally, object->klass->index) = (Tally){1, object->size};
    if (!visitor || (visitor->wants && !visitor->wants(object->klass, options->data)))
        return true;
    void *share = visitor->share_new(options->data);
    bool shown = visitor->visit(share, object, 1, options->data) && visitor->merge(share, options->data);
    visitor->share_free(share);
    return shown || memory_lack(error);
}

typedef struct {
    Span span;
    const Region *region;
} Piece;

// Goes through the marks, in address order within each piece.
typedef struct {
    FrozenHeap *heap;
    const uint64_t *starts;
    const WalkOptions *options;
    const GArray *pieces;
    const bool *wanted; // by Klass.index
    atomic_size_t next_piece;
    atomic_bool short_of_memory;
    void *shares[MAX_WORKERS];
    Tally *tallies[MAX_WORKERS];
} Sweep;

static void piece_sweep(Sweep *sweep, const Piece *piece, void *share, Tally *tallies) {
    const WalkOptions *options = sweep->options;
    Position first = view_position(&sweep->heap->view, piece->span.start);
    Position end = first + (piece->span.end - piece->span.start) / WORD_BYTES;
    HeapObject batch[BATCH + 64];
    size_t count = 0;
    for (uint64_t index = first / 64; index * 64 < end; index++) {
        for (uint64_t bits = sweep->starts[index]; bits; bits &= bits - 1) {
            Position position = index * 64 + __builtin_ctzll(bits);
            if (G_UNLIKELY(position - first >= end - first))
                continue;
            FrozenObject object = frozen_object_at(sweep->heap, position);
            __builtin_prefetch(object.bytes + 1024);
            tallies[object.shape->index].instances++;
            tallies[object.shape->index].bytes += object.size;
            batch[count] = (HeapObject){piece->span.start + (position - first) * WORD_BYTES,
                                        load_u64(object.bytes),
                                        object.size,
                                        object.shape->klass,
                                        piece->region->space,
                                        region_age(piece->region)};
            count += sweep->wanted[object.shape->index];
        }
        if (count >= BATCH || (count && (index + 1) * 64 >= end)) {
            if (!options->visitor->visit(share, batch, count, options->data))
                sweep->short_of_memory = true;
            count = 0;
        }
    }
}

static void sweep_work(void *data, unsigned worker) {
    Sweep *sweep = data;
    Progress *progress = sweep->heap->vm->progress;
    for (size_t i; (i = sweep->next_piece++) < sweep->pieces->len && !sweep->short_of_memory && !progress->cancelled;) {
        piece_sweep(sweep, &g_array_index(sweep->pieces, Piece, i), sweep->shares[worker], sweep->tallies[worker]);
        progress->done++;
    }
}

static GArray *pieces_cut(const HeapLayout *layout, const WalkOptions *options) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    const Region *first = (const Region *)layout->regions->data;
    const Region *around = options->around ? heap_layout_find(layout, options->around) : NULL;
    while (around && around > first && around->continues_object)
        around--;
    for (const Region *region = first; region < first + layout->regions->len; region++) {
        if (!(options->spaces >> region->space & 1) || (options->around && region != around))
            continue;
        for (Address start = region->bottom; start < region->top; start += PIECE_BYTES)
            g_array_append_vals(pieces, &(Piece){{start, MIN(start + PIECE_BYTES, region->top)}, region}, 1);
    }
    return pieces;
}

static bool marks_sweep(FrozenHeap *heap, const Marks *marks, const WalkOptions *options, Census *census,
                        GError **error) {
    const Visitor *visitor = options->visitor;
    guint classes = marks->tallies->len;
    g_autoptr(GArray) pieces = pieces_cut(heap->layout, options);
    g_autofree bool *wanted = g_new0(bool, classes);
    for (guint i = 0; visitor && i < classes; i++)
        wanted[i] = g_array_index(marks->tallies, Tally, i).instances &&
                    (!visitor->wants || visitor->wants(klass_by_index(heap->vm, i), options->data));
    Sweep sweep = {heap, marks->starts.data, options, pieces, .wanted = wanted};
    unsigned workers = MIN(parallel_worker_count(), pieces->len / PIECES_WORTH_A_THREAD + 1);
    for (unsigned i = 0; i < workers; i++) {
        sweep.shares[i] = visitor ? visitor->share_new(options->data) : NULL;
        sweep.tallies[i] = g_new0(Tally, classes);
    }
    progress_begin(heap->vm->progress, "visiting what is reachable", pieces->len);
    parallel_run(workers, sweep_work, &sweep);
    g_array_set_size(census->tallies, classes);
    for (unsigned i = 0; i < workers; i++) {
        tallies_add(census->tallies, sweep.tallies[i]);
        g_free(sweep.tallies[i]);
        if (visitor && !sweep.short_of_memory && !visitor->merge(sweep.shares[i], options->data))
            sweep.short_of_memory = true;
        if (visitor)
            visitor->share_free(sweep.shares[i]);
    }
    return progress_check(heap->vm->progress, error) && (!sweep.short_of_memory || memory_lack(error));
}

// How much a broken reference would have led to is unknown, so each counts as one object of the usual size, unless
// the file is known to lack more.
static void coverage_state(Census *census, const HeapView *view, Marks *marks) {
    Tally total = {0};
    for (guint i = 0; i < marks->tallies->len; i++) {
        total.instances += g_array_index(marks->tallies, Tally, i).instances;
        total.bytes += g_array_index(marks->tallies, Tally, i).bytes;
    }
    census->walked_bytes = total.bytes;
    census->lost_bytes = MAX(view->lost_bytes, marks->broken * MAX(total.bytes / MAX(total.instances, 1), 1));
    census->damage = g_steal_pointer(&marks->damage);
}

bool heap_walk_traced(Vm *vm, const WalkOptions *options, Census *census, GError **error) {
    bool is_live = vm->target->running || vm->target->held;
    census->scope = options->live ? CENSUS_LIVE : CENSUS_REACHABLE;
    if ((options->around || !is_live) && !(census->layout = heap_layout_read(vm, error)))
        return false;
    HeapObject object;
    if (options->around && !heap_layout_find(census->layout, options->around))
        return true;
    if (options->around && !options->live && object_find_in_place(vm, census->layout, options->around, &object))
        return object_show(options, &object, census, error);
    if (is_live)
        return fail(error, ERROR_NEEDS_COPY, "only a copy of %s can be traced", vm->target->name);

    g_autoptr(FrozenHeap) heap = frozen_heap_open(vm, vm->scratch, NULL, error);
    g_auto(Marks) marks = {0};
    if (!heap || !heap_trace(heap, options->live ? FOLLOW_LIVE : FOLLOW_ALL, &marks, error))
        return false;
    coverage_state(census, &heap->view, &marks);
    census->conservative = g_steal_pointer(&marks.conservative);
    if (options->visitor || options->around || (options->spaces & ALL_SPACES) != ALL_SPACES)
        return marks_sweep(heap, &marks, options, census, error);
    g_array_append_vals(census->tallies, marks.tallies->data, marks.tallies->len);
    return true;
}

// Between two objects that are known, others lie end to end, since the VM fills what it leaves unused. So stepping from
// the one to the other finds the objects between them, and passes over the ghosts. That leaves three kinds of them:
//
// - What a thread has yet to use or to initialise in its TLAB.
// - The old copy of an object on a page that is being emptied, which the collector's records give away.
// - A new copy that is not published yet, or never will be since another thread was faster, and the unused parts of the
//   buffers that copies go to. These lie among the published copies.
#include "heap/trace/ghosts.h"

#include "base/span_search.h"
#include "heap/trace/arrivals.h"
#include "model/threads.h"

// A used part of a region that is all inside or all outside a TLAB.
typedef struct {
    Span span;
    const Region *region;
    bool is_tlab;
    const Allocation *allocation; // that the TLAB's thread may be in the middle of, or NULL
} Piece;

// From one known object to the next, within a piece.
typedef struct {
    const Piece *piece;
    Position start, end;
    Position trusted_end; // stepping up to here is proven to keep to the starts of objects
    Position doubtful_from;
    Position cursor;
} Gap;

struct Judge {
    FrozenHeap *heap;
    const uint64_t *proven;
    GArray *pieces, *allocations;
    bool is_relocating;
    Arrivals arrivals; // found on first need
    Gap gap;
    GError *error;
};

static void piece_add(Judge *judge, Piece piece) {
    if (piece.span.start < piece.span.end)
        g_array_append_val(judge->pieces, piece);
}

static const Allocation *allocation_find(const Judge *judge, Address top) {
    for (guint i = 0; i < judge->allocations->len; i++)
        if (moves_plain(&judge->heap->moves, g_array_index(judge->allocations, Allocation, i).tlab_top) == top)
            return &g_array_index(judge->allocations, Allocation, i);
    return NULL;
}

static void pieces_cut(Judge *judge, GArray *tlabs) {
    const Moves *moves = &judge->heap->moves;
    Tlab *tlab = (Tlab *)tlabs->data;
    for (guint i = 0; i < tlabs->len; i++)
        tlab[i] =
            (Tlab){moves_plain(moves, tlab[i].start), moves_plain(moves, tlab[i].top), moves_plain(moves, tlab[i].end)};
    tlabs_sort(tlabs);
    const GArray *regions = judge->heap->layout->regions;
    for (guint i = 0, next = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        judge->is_relocating |= region->is_moving;
        if (region->space == SPACE_NONE || region->continues_object)
            continue;
        Address from = region->bottom;
        for (; next < tlabs->len && tlab[next].start < region->top; next++) {
            if (tlab[next].start < from)
                continue;
            piece_add(judge, (Piece){{from, tlab[next].start}, .region = region});
            piece_add(judge, (Piece){{tlab[next].start, MIN(tlab[next].top, region->top)},
                                     region,
                                     true,
                                     allocation_find(judge, tlab[next].top)});
            from = tlab[next].end;
        }
        piece_add(judge, (Piece){{from, region->top}, .region = region});
    }
}

Judge *judge_new(FrozenHeap *heap, const uint64_t *proven, GError **error) {
    g_autoptr(GArray) tlabs = heap->vm->backend->heap->tlabs(heap->vm, &(bool){false}, error);
    if (!tlabs)
        return NULL;
    Judge *judge = g_new(Judge, 1);
    *judge = (Judge){heap, proven, g_array_new(FALSE, FALSE, sizeof(Piece)), .allocations = allocations_list(heap->vm)};
    pieces_cut(judge, tlabs);
    return judge;
}

bool judge_check(Judge *judge, GError **error) {
    if (!judge->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&judge->error));
    return false;
}

void judge_free(Judge *judge) {
    g_array_unref(judge->pieces);
    g_array_unref(judge->allocations);
    arrivals_clear(&judge->arrivals);
    g_clear_error(&judge->error);
    g_free(judge);
}

static bool has_arrived(const Judge *judge, Position position) {
    return judge->arrivals.starts.size && bit_test(judge->arrivals.starts.data, position);
}

static uint64_t known_word(const Judge *judge, uint64_t index) {
    const uint64_t *arrived = judge->arrivals.starts.data;
    return judge->proven[index] | (arrived ? arrived[index] : 0);
}

static bool is_known(const Judge *judge, Position position) {
    return known_word(judge, position / 64) >> position % 64 & 1;
}

// Narrows the gap to the known objects on either side of a position that is not one.
static void gap_narrow(const Judge *judge, Position position, Gap *gap) {
    uint64_t index = position / 64;
    uint64_t below = known_word(judge, index) & ((1ULL << position % 64) - 1);
    while (!below && index * 64 > gap->start)
        below = known_word(judge, --index);
    if (below)
        gap->start = MAX(gap->start, index * 64 + 63 - __builtin_clzll(below));
    index = position / 64;
    uint64_t above = known_word(judge, index) & ~((1ULL << position % 64) - 1);
    while (!above && (index + 1) * 64 < gap->end)
        above = known_word(judge, ++index);
    if (above)
        gap->end = MIN(gap->end, index * 64 + __builtin_ctzll(above));
}

// The words up to the next object; 0 if none lies here. With compact headers only the new copy knows its class.
static uint64_t step_words(const Judge *judge, Position position) {
    FrozenHeap *heap = judge->heap;
    Address address = view_address(&heap->view, position);
    if (heap->moves.kind == MOVES_FORWARDING)
        address = moves_forward(&heap->moves, &heap->view, address);
    FrozenObject object;
    return frozen_object_find(heap, address, &object)
               ? align_up(object.size, MAX(judge->gap.piece->region->alignment, 1)) / WORD_BYTES
               : 0;
}

// Until a new object has its header, one or more ghosts seem to lie in its place, and may even end where it does.
static Position newborn_find(const Judge *judge, Position last, bool adds_up) {
    enum { MOST_WORDS_THAT_GHOSTS_FILL = 128 };
    const Gap *gap = &judge->gap;
    const Allocation *allocation = gap->piece->allocation;
    if (!allocation)
        return adds_up ? gap->end : last;
    Position newborn = view_position(&judge->heap->view, moves_plain(&judge->heap->moves, allocation->object));
    bool plausible =
        newborn >= gap->start && newborn < gap->end && (!adds_up || gap->end - newborn <= MOST_WORDS_THAT_GHOSTS_FILL);
    return plausible ? newborn : last;
}

// An object that has only published copies and the piece's ends for neighbours was not born in a TLAB, whose last
// object is a filler. So it is a copy too, unless it is one of those arrays that were too large for their TLAB.
static bool is_stray_copy(const Judge *judge, Position position, bool at_start, bool at_end) {
    const Gap *gap = &judge->gap;
    if (!judge->arrivals.starts.size || gap->piece->is_tlab || gap->piece->region->space == SPACE_EDEN ||
        !(position == gap->start ? at_start : has_arrived(judge, gap->start)) ||
        !(at_end || has_arrived(judge, gap->end)))
        return false;
    bool is_array = frozen_object_at(judge->heap, position).shape->element_bytes;
    return !is_array || (judge->is_relocating && !(position == gap->start && at_end));
}

static void gap_open(Judge *judge, const Piece *piece, Position position) {
    Gap *gap = &judge->gap;
    Position first = view_position(&judge->heap->view, piece->span.start);
    Position limit = first + (piece->span.end - piece->span.start) / WORD_BYTES;
    *gap = (Gap){piece, first, .end = limit};
    gap_narrow(judge, position, gap);
    gap->cursor = gap->start;
    gap->doubtful_from = gap->end;

    Position at = gap->start;
    Position last = at;
    unsigned unknown = 0;
    for (uint64_t words; at < gap->end && (words = step_words(judge, at)); last = at, at += words)
        unknown += !is_known(judge, at);
    bool is_humongous = last == first && at > limit && piece->region->top == piece->region->end;
    bool adds_up = at == gap->end || is_humongous;
    gap->trusted_end = adds_up                       ? gap->end
                       : is_known(judge, gap->start) ? gap->start + step_words(judge, gap->start)
                                                     : gap->start;
    if (piece->is_tlab && gap->end == limit) {
        gap->doubtful_from = newborn_find(judge, last, adds_up);
        gap->trusted_end = MAX(gap->trusted_end, gap->doubtful_from);
    } else if (adds_up && unknown == 1 && is_stray_copy(judge, last, gap->start == first, gap->end == limit)) {
        gap->doubtful_from = last;
    }
}

static bool has_left(const Judge *judge, Position position, const Region *region) {
    const FrozenHeap *heap = judge->heap;
    Address address = view_address(&heap->view, position);
    return (*view_bytes(&heap->view, position) & MARK_LOCK_BITS) == MARK_FORWARDED_BITS ||
           moves_destination(&heap->moves, region, address) != address;
}

static bool lies_among_copies(const Judge *judge, Address address, const Region *region) {
    const Address *from = judge->arrivals.only_from;
    size_t index = region - (const Region *)judge->heap->layout->regions->data;
    return from && from[index] && address > from[index];
}

Ruling judge_position(Judge *judge, Position position) {
    Gap *gap = &judge->gap;
    Address address = view_address(&judge->heap->view, position);
    bool in_gap = position >= gap->cursor && position < gap->end;
    const Piece *piece = in_gap ? gap->piece : span_search(judge->pieces, address);
    if (!piece)
        return RULING_GHOST;
    if (!judge->arrivals.only_from && piece->region->space != SPACE_EDEN)
        arrivals_find(judge->heap, &judge->arrivals, &judge->error);
    if (is_known(judge, position))
        return RULING_OBJECT;
    if (has_left(judge, position, piece->region))
        return RULING_GHOST;
    if (lies_among_copies(judge, address, piece->region))
        return RULING_DOUBTFUL;
    if (!in_gap)
        gap_open(judge, piece, position);
    if (position >= gap->doubtful_from)
        return RULING_DOUBTFUL;
    // Where a dead object has lost its class, or among the free chunks of CMS, looks are all there is to go by.
    if (position >= gap->trusted_end)
        return RULING_OBJECT;
    for (uint64_t words; (words = step_words(judge, gap->cursor)) && gap->cursor + words <= position;)
        gap->cursor += words;
    return gap->cursor == position ? RULING_OBJECT : RULING_GHOST;
}

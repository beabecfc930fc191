// A frozen heap as a GraphSource. The searches ask for one object after another, on one thread, so each instruction
// here counts.
#include "analysis/graph/source.h"

enum { NEARBY_BYTES = 512, FETCHED_AHEAD_BYTES = 256, MOST_SLOTS = 64 };

typedef struct {
    const HeapView *view;
    // A target within `reach` bytes above the holder needs neither a lookup of its Position nor a prefetch.
    Address address;
    Position position;
    uint64_t reach;
    Links links;
} Linking;

ALWAYS_INLINE Linking linking_begin(const HeapView *view, Position position, const Links *links) {
    uint64_t left = ((uint64_t)WORD_BYTES << view->shift) - view_offset(view, position);
    return (Linking){view, view_address(view, position), position, MIN(left, NEARBY_BYTES),
                     .links = {links->items, 0, links->capacity, links->fetches}};
}

// The caller has reserved the link.
ALWAYS_INLINE void link_put(void *data, Address object, HeapSlot slot G_GNUC_UNUSED, Strength strength) {
    Linking *linking = data;
    uint64_t distance = object - linking->address;
    Position position = linking->position + distance / WORD_BYTES;
    if (distance >= linking->reach) {
        if (G_UNLIKELY((position = view_position(linking->view, object)) == NO_POSITION))
            return;
        if (linking->links.fetches) {
            __builtin_prefetch(&linking->links.fetches[position / 64]);
            __builtin_prefetch(view_bytes(linking->view, position));
            __builtin_prefetch(view_bytes(linking->view, position) + CACHE_LINE_BYTES);
        }
    }
    linking->links.items[linking->links.count++] = link_of(position, strength);
}

ALWAYS_INLINE void link_add(void *data, Address object, HeapSlot slot, Strength strength) {
    Linking *linking = data;
    links_reserve(&linking->links, linking->links.count + 1);
    link_put(linking, object, slot, strength);
}

static __attribute__((noinline)) uint32_t any_references(FrozenHeap *heap, Position position, uint32_t resume,
                                                         Links *links) {
    FrozenObject object = frozen_object_at(heap, position);
    links_reserve(links, MOST_SLOTS + 1);
    Linking linking = linking_begin(&heap->view, position, links);
    resume = frozen_object_visit(heap, &object, resume, link_add, &linking);
    *links = linking.links;
    return resume;
}

static __attribute__((noinline)) uint32_t plain_references(FrozenHeap *heap, Position position, const uint8_t *bytes,
                                                           Links *links, const Shape *shape) {
    if (shape->needs_cursor)
        __builtin_unreachable();
    Linking linking = linking_begin(&heap->view, position, links);
    frozen_object_visit(heap, &(FrozenObject){position, bytes, .shape = shape}, 0, link_put, &linking);
    links->count = linking.links.count;
    return 0;
}

// Each case is a function of its own, so that the simpler ones save no registers.
static uint32_t heap_references(const GraphSource *source, Position position, uint32_t resume, Links *links) {
    FrozenHeap *heap = source->data;
    const uint8_t *bytes = view_bytes(&heap->view, position);
    if (links->fetches) // collectors copy an object's referents to just after it
        __builtin_prefetch(bytes + FETCHED_AHEAD_BYTES);
    const Shape *shape = shape_of(heap, bytes);
    if (shape->needs_cursor || G_UNLIKELY(!links->items))
        return any_references(heap, position, resume, links);
    return shape->slots | shape->mirror ? plain_references(heap, position, bytes, links, shape) : (links->count = 0);
}

static void heap_describe(const GraphSource *source, Node first, size_t count, ObjectFacts *facts) {
    BitCursor cursor = nodes_from(source->numbering, first);
    for (Position position; count-- > 0 && bits_next(&cursor, &position);) {
        FrozenObject object = frozen_object_at(source->data, position);
        __builtin_prefetch(object.bytes + PAGE_BYTES);
        *facts++ = (ObjectFacts){object.shape->index, object.size / WORD_BYTES};
    }
}

static void heap_prefetch(const GraphSource *source, Position position, size_t bytes) {
    const uint8_t *start = view_bytes(&((const FrozenHeap *)source->data)->view, position);
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(start + offset);
    __builtin_prefetch(start + bytes - 1);
}

void heap_source_init(GraphSource *source, FrozenHeap *heap, const Numbering *numbering) {
    *source = (GraphSource){numbering,     {0},  heap_references, heap_describe,
                            heap_prefetch, heap, heap->scratch,   heap->vm->progress};
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        Position position = view_position(&heap->view, root->object);
        if (!root->keeper && position != NO_POSITION)
            links_add(&source->roots, link_of(position, root->weak ? STRENGTH_WEAK : STRENGTH_STRONG));
    }
}

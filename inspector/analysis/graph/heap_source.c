// The search for dominators asks for one object after another, on one thread, so each instruction here counts.
#include "analysis/graph/heap_source.h"

enum { CACHE_LINE_BYTES = 64, NEARBY_BYTES = 512, PLAN_BITS = 11, PLAN_SLOTS = 7, UNPLANNED = UINT16_MAX };

// The ReferenceMap of a small, plain class, spelled out within half a cache line.
typedef struct {
    uint64_t klass_bits;
    Position mirror; // as Shape.mirror, or NO_POSITION
    uint16_t count;  // or UNPLANNED
    uint16_t offsets[PLAN_SLOTS];
} Plan;

typedef struct {
    FrozenHeap *heap;
    Plan plans[1 << PLAN_BITS]; // a direct-mapped cache
} HeapSource;

// The holder's surroundings, in which a target's position takes no table and its bytes no prefetch.
typedef struct {
    Address address;
    Position position;
    uint64_t reach;
    bool fetches; // see Links
} Nearby;

ALWAYS_INLINE Nearby nearby_of(const HeapView *view, Position position, const Links *links) {
    uint64_t left = ((uint64_t)WORD_BYTES << view->shift) - view_offset(view, position);
    return (Nearby){view_address(view, position), position, MIN(left, NEARBY_BYTES), links->fetches};
}

ALWAYS_INLINE Position target_locate(const HeapView *view, Nearby nearby, Address object) {
    uint64_t distance = object - nearby.address;
    if (distance < nearby.reach)
        return nearby.position + distance / WORD_BYTES;
    Position position = view_position(view, object);
    if (nearby.fetches && G_LIKELY(position != NO_POSITION))
        __builtin_prefetch(view_bytes(view, position));
    return position;
}

typedef struct {
    const HeapView *view;
    Nearby nearby;
    Links links;
} Linking;

ALWAYS_INLINE void link_add(void *data, Address object, HeapSlot slot G_GNUC_UNUSED, Strength strength) {
    Linking *linking = data;
    Position position = target_locate(linking->view, linking->nearby, object);
    if (G_LIKELY(position != NO_POSITION))
        links_add(&linking->links, link_of(position, strength));
}

static void plan_make(const FrozenHeap *heap, const FrozenObject *object, Plan *plan) {
    const Shape *shape = object->shape;
    *plan = (Plan){header_klass_bits(heap->header, object->bytes), view_position(&heap->view, shape->mirror), 0, {0}};
    bool fits = !shape->has_extras && shape->map->tail == TAIL_NONE && shape->fixed_bytes <= UINT16_MAX;
    ReferenceCursor cursor = references_begin(shape->map, object->bytes, object->size);
    for (uint64_t offset; fits && (offset = references_next(&cursor));)
        if ((fits = plan->count < PLAN_SLOTS))
            plan->offsets[plan->count++] = offset;
    plan->count = fits ? plan->count : UNPLANNED;
}

static __attribute__((noinline)) uint32_t unplanned_references(FrozenHeap *heap, Position position, uint32_t resume,
                                                               Links *links, Plan *stale) {
    FrozenObject object = frozen_object_at(heap, position);
    if (stale)
        plan_make(heap, &object, stale);
    links->count = 0;
    links_reserve(links, PLAN_SLOTS + 1);
    Linking linking = {&heap->view, nearby_of(&heap->view, position, links), *links};
    resume = frozen_object_visit(heap, &object, resume, link_add, &linking);
    *links = linking.links;
    return resume;
}

static __attribute__((noinline)) uint32_t planned_references(const FrozenHeap *heap, Position position,
                                                             const uint8_t *bytes, Links *links, const Plan *plan) {
    Nearby nearby = nearby_of(&heap->view, position, links);
    Link *next = links->items;
    for (const uint16_t *offset = plan->offsets, *end = offset + plan->count; offset < end; offset++) {
        uint64_t stored = heap->oops.compressed ? load_u32(bytes + *offset) : load_u64(bytes + *offset);
        if (stored && (*next = target_locate(&heap->view, nearby, reference_decode(heap, stored))) != NO_POSITION)
            next++;
    }
    if (plan->mirror != NO_POSITION)
        *next++ = plan->mirror;
    links->count = next - links->items;
    return 0;
}

static uint32_t heap_references(const GraphSource *source, Position position, uint32_t resume, Links *links) {
    HeapSource *own = source->data;
    FrozenHeap *heap = own->heap;
    const uint8_t *bytes = view_bytes(&heap->view, position);
    uint64_t klass_bits = header_klass_bits(heap->header, bytes);
    Plan *plan = &own->plans[klass_bits * 0x9e3779b97f4a7c15 >> (64 - PLAN_BITS)];
    if (G_UNLIKELY(plan->klass_bits != klass_bits || !links->items))
        return unplanned_references(heap, position, resume, links, plan);
    if (plan->count == 0 && plan->mirror == NO_POSITION)
        return links->count = 0;
    return plan->count == UNPLANNED ? unplanned_references(heap, position, resume, links, NULL)
                                    : planned_references(heap, position, bytes, links, plan);
}

static void heap_describe(const GraphSource *source, Node first, size_t count, ObjectFacts *facts) {
    FrozenHeap *heap = ((HeapSource *)source->data)->heap;
    NodeCursor cursor = nodes_from(source->numbering, first);
    for (size_t i = 0; i < count; i++) {
        FrozenObject object = frozen_object_at(heap, nodes_next(&cursor));
        __builtin_prefetch(object.bytes + PAGE_BYTES);
        facts[i] = (ObjectFacts){object.shape->index, object.size / WORD_BYTES};
    }
}

static void heap_prefetch(const GraphSource *source, Position position, size_t bytes) {
    const uint8_t *start = view_bytes(&((HeapSource *)source->data)->heap->view, position);
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(start + offset);
}

void heap_source_init(GraphSource *source, FrozenHeap *heap, const Numbering *numbering) {
    HeapSource *own = g_new0(HeapSource, 1);
    own->heap = heap;
    *source = (GraphSource){numbering,     {0}, heap_references, heap_describe,
                            heap_prefetch, own, heap->scratch,   heap->vm->progress};
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        Position position = view_position(&heap->view, root->object);
        if (!root->keeper && position != NO_POSITION)
            links_add(&source->roots, link_of(position, root->weak ? STRENGTH_WEAK : STRENGTH_STRONG));
    }
}

void heap_source_clear(GraphSource *source) {
    links_clear(&source->roots);
    g_clear_pointer(&source->data, g_free);
}

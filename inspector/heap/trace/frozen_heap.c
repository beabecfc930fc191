#include "heap/trace/frozen_heap.h"

enum { UNLISTED_CLASSES = 1024 }; // room for those that no loader lists: arrays on JDK 8, classes being loaded

static int compare_keepers(const void *a, const void *b) {
    return compare_u64(((const KeptRoot *)a)->keeper, ((const KeptRoot *)b)->keeper);
}

static void roots_index(FrozenHeap *heap) {
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        Oop keeper;
        if (root->is_class && !root->keeper)
            g_hash_table_add(heap->lasting_mirrors, GSIZE_TO_POINTER(root->object));
        if (root->keeper && root->keeper != root->object && oop_probe(heap->vm, root->keeper, &keeper)) {
            g_array_append_vals(heap->kept, &(KeptRoot){root->keeper, i}, 1);
            g_hash_table_add(heap->keeper_klasses, (void *)keeper.klass);
        }
    }
    g_array_sort(heap->kept, compare_keepers);
}

typedef struct {
    GArray *plain, *whole;
} RootLists;

static void root_keep(void *data, const Root *root) {
    const RootLists *lists = data;
    HeapRoot plain = {root->object, root->keeper, root->weak, root->conservative, root->kind == ROOT_CLASS};
    g_array_append_val(lists->plain, plain);
    if (lists->whole)
        g_array_append_vals(lists->whole, root, 1);
}

FrozenHeap *frozen_heap_open(Vm *vm, const char *scratch, GArray *roots, GError **error) {
    HeaderFormat header = vm->format.header;
    g_autoptr(FrozenHeap) heap = g_new(FrozenHeap, 1);
    *heap = (FrozenHeap){
        .vm = vm,
        .roots = g_array_new(FALSE, FALSE, sizeof(HeapRoot)),
        .scratch = g_strdup(scratch),
        .header = header,
        .header_bytes = header_bytes(header),
        .klass_offset = header_bytes(header) - WORD_BYTES,
        .klass_shift = header == HEADER_COMPACT  ? MARK_KLASS_SHIFT
                       : header == HEADER_NARROW ? 32
                                                 : 0,
        .oops = vm->format.oops,
        .alignment = vm->format.alignment,
        .kept = g_array_new(FALSE, FALSE, sizeof(KeptRoot)),
        .keeper_klasses = g_hash_table_new(NULL, NULL),
        .lasting_mirrors = g_hash_table_new(NULL, NULL),
        .maps = reference_maps_new(vm),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    progress_begin(vm->progress, "finding the roots", 0);
    if (!roots_visit(vm, ALL_ROOTS, root_keep, &(RootLists){heap->roots, roots}, error))
        return NULL;
    heap->layout = heap_layout_read(vm, error);
    if (!heap->layout || !heap_view_init(&heap->view, vm->target, heap->layout, scratch, error) ||
        !moves_init(&heap->moves, vm, heap->layout, &heap->lock, error))
        return NULL;
    heap->least_reference = heap->moves.colours.generational ? 1 << COLOUR_BITS : 1;
    roots_index(heap);
    unsigned bits = g_bit_storage(3UL * (klass_count(vm) + UNLISTED_CLASSES));
    heap->shapes = g_new0(Shape, 1ULL << bits);
    heap->shape_shift = 64 - bits;
    heap->shape_mask = (1ULL << bits) - 1;
    return g_steal_pointer(&heap);
}

void frozen_heap_free(FrozenHeap *heap) {
    g_clear_pointer(&heap->layout, heap_layout_free);
    heap_view_clear(&heap->view);
    moves_clear(&heap->moves);
    g_array_unref(heap->roots);
    g_free(heap->scratch);
    g_free(heap->shapes);
    g_array_unref(heap->kept);
    g_hash_table_unref(heap->keeper_klasses);
    g_hash_table_unref(heap->lasting_mirrors);
    reference_maps_free(heap->maps);
    g_free(heap);
}

bool position_bitmap_make(const FrozenHeap *heap, Bulk *bitmap, GError **error) {
    return bulk_resize(bitmap, (heap->view.limit / 64 + 1) * sizeof(uint64_t), heap->scratch, error);
}

static bool shape_fill(FrozenHeap *heap, Shape *shape, uint64_t klass_bits) {
    const Klass *klass = klass_probe(heap->vm, pointer_decode(&heap->vm->format.klasses, klass_bits));
    if (!klass || klass->index >= frozen_heap_class_limit(heap) ||
        klass->size_offset + sizeof(uint32_t) > klass->fixed_bytes)
        return false;
    const ReferenceMap *map = reference_map_of(heap->maps, klass);
    shape->map = map;
    shape->klass = klass;
    shape->mirror = g_hash_table_contains(heap->lasting_mirrors, GSIZE_TO_POINTER(map->mirror)) ? 0 : map->mirror;
    shape->index = klass->index;
    shape->fixed_bytes = klass->fixed_bytes;
    shape->element_bytes = klass->element_bytes;
    shape->length_offset = klass->element_bytes ? heap->header_bytes : 0;
    shape->sized_by_field = klass->size_offset != 0;
    shape->keeps_roots = g_hash_table_contains(heap->keeper_klasses, klass);
    shape->has_extras = shape->keeps_roots || map->referent_offset || map->tail == TAIL_STACK;
    shape->needs_cursor = shape->has_extras || map->tail != TAIL_NONE || klass->fixed_bytes > 64 * SHAPE_SLOT_BYTES;
    for (const ReferenceRun *run = map->runs; !shape->needs_cursor && run < map->runs + map->run_count; run++)
        for (uint32_t offset = run->start; offset < run->end; offset += map->reference_bytes)
            shape->slots |= 1ULL << offset / SHAPE_SLOT_BYTES;
    atomic_store_explicit(&shape->klass_bits, klass_bits, memory_order_release);
    return true;
}

// The class limit keeps the table half empty.
const Shape *shape_add(FrozenHeap *heap, uint64_t klass_bits) {
    if (!klass_bits)
        return NULL;
    pthread_mutex_lock(&heap->lock);
    uint64_t slot = shape_slot(heap, klass_bits);
    while (heap->shapes[slot].klass_bits && heap->shapes[slot].klass_bits != klass_bits)
        slot = (slot + 1) & heap->shape_mask;
    bool found = heap->shapes[slot].klass_bits || shape_fill(heap, &heap->shapes[slot], klass_bits);
    pthread_mutex_unlock(&heap->lock);
    return found ? &heap->shapes[slot] : NULL;
}

bool *frozen_heap_referring_classes(const FrozenHeap *heap) {
    bool *refers = memset(g_new(bool, frozen_heap_class_limit(heap)), true, frozen_heap_class_limit(heap));
    for (const Shape *shape = heap->shapes; shape <= heap->shapes + heap->shape_mask; shape++)
        if (shape->klass_bits)
            refers[shape->index] = shape->needs_cursor || shape->slots || shape->mirror;
    return refers;
}

static void frame_reference_keep(void *held, const Reference *reference) {
    g_array_append_vals(held, reference, 1);
}

// The visitor runs outside the lock, since it may come upon a new class.
static void frames_visit(FrozenHeap *heap, const FrozenObject *object, HeapVisitor *visit, void *data) {
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(Reference));
    Oop chunk = {view_address(&heap->view, object->position), object->shape->klass, load_u64(object->bytes),
                 .size = object->size};
    pthread_mutex_lock(&heap->lock);
    bool was_sound = !reader_has_fault(heap->vm->reader);
    references_visit_frames(heap->maps, &chunk, frame_reference_keep, held);
    if (was_sound) // the frames of a dead chunk may be those of code that is gone
        reader_check(heap->vm->reader, NULL);
    pthread_mutex_unlock(&heap->lock);
    for (guint i = 0; i < held->len; i++)
        visit(data, g_array_index(held, Reference, i).object, g_array_index(held, Reference, i).offset,
              STRENGTH_STRONG);
}

static void kept_roots_visit(const FrozenHeap *heap, Address keeper, HeapVisitor *visit, void *data) {
    const KeptRoot *first = (const KeptRoot *)heap->kept->data;
    const KeptRoot *kept =
        bsearch(&(KeptRoot){.keeper = keeper}, first, heap->kept->len, sizeof *kept, compare_keepers);
    if (!kept)
        return;
    while (kept > first && kept[-1].keeper == keeper)
        kept--;
    for (; kept < first + heap->kept->len && kept->keeper == keeper; kept++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, kept->root);
        visit(data, root->object, SLOT_KEPT + kept->root, root->weak ? STRENGTH_WEAK : STRENGTH_STRONG);
    }
}

void frozen_extras_visit(FrozenHeap *heap, const FrozenObject *object, HeapVisitor *visit, void *data) {
    const ReferenceMap *map = object->shape->map;
    uint64_t stored = map->referent_offset ? reference_stored(map, object->bytes + map->referent_offset) : 0;
    Address referent = stored ? reference_decode(heap, stored) : 0;
    if (referent)
        visit(data, referent, map->referent_offset, map->referent);
    if (references_need_frames(map, object->bytes))
        frames_visit(heap, object, visit, data);
    if (object->shape->keeps_roots)
        kept_roots_visit(heap, view_address(&heap->view, object->position), visit, data);
}

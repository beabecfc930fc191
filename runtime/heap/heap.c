#include "heap/heap.h"

struct heap *heap;

static size_t survivor_size(size_t young_size) {
    return MAX(young_size / (vm_flags.survivor_ratio + 2) & -(size_t)SPACE_ALIGNMENT, (size_t)SPACE_ALIGNMENT);
}

static void space_grow(struct space *space, size_t capacity) {
    space->end = CLAMP(space->bottom + align_up(capacity, SPACE_ALIGNMENT), space->end, space->limit);
}

static void young_grow(size_t size) {
    space_grow(heap->young.eden, size - 2 * survivor_size(size));
    space_grow(heap->young.from, survivor_size(size));
    space_grow(heap->young.to, survivor_size(size));
}

void heap_create(void) {
    char *start = (char *)segment->heap.start;
    size_t young = vm_flags.max_new_size, survivor = survivor_size(young), old = vm_flags.max_heap - young;
    const size_t sizes[HEAP_SPACES] = {young - 2 * survivor, survivor, survivor, old};
    heap = statics->heap = metaspace_alloc(sizeof *heap);
    *heap = (struct heap){
        .reserved = {start, vm_flags.max_heap / 8},
        .young_pointer = &heap->young,
        .young = {.reserved = {start, young / 8},
                  .eden = &heap->spaces[0],
                  .from = &heap->spaces[1],
                  .to = &heap->spaces[2],
                  .tenuring_threshold = vm_flags.max_tenuring_threshold},
        .old_pointer = &heap->old,
        .old = {.reserved = {start + young, old / 8}, .space = &heap->spaces[3]},
    };
    for (size_t i = 0; i < HEAP_SPACES; start += sizes[i++])
        heap->spaces[i] =
            (struct space){start, start, start, .limit = start + sizes[i], .populated = start, .claimed = start};
    young_grow(vm_flags.new_size);
    space_grow(heap->old.space, vm_flags.initial_heap - vm_flags.new_size);
    card_base = (uint8_t *)(segment->cards - (segment->heap.start >> OOPVM_CARD_SHIFT));
}

void heap_grow(void) {
    struct space *old = heap->old.space;
    space_grow(old, 2 * (space_used(old) - segment->old_free_bytes));
    heap->old.has_grown = false;
    size_t young = old->end == old->limit ? vm_flags.max_new_size : (old->end - old->bottom) / vm_flags.new_ratio;
    young_grow(CLAMP(young & -(size_t)SPACE_ALIGNMENT, vm_flags.new_size, vm_flags.max_new_size));
}

void heap_grow_young_fully(void) {
    young_grow(vm_flags.max_new_size);
}

enum oopvm_space heap_space_of(const void *address) {
    if ((const char *)address >= heap->old.space->bottom)
        return OOPVM_SPACE_OLD;
    return (const char *)address < heap->young.eden->limit ? OOPVM_SPACE_EDEN : OOPVM_SPACE_SURVIVOR;
}

bool heap_has_object(const void *address) {
    const char *wanted = address;
    for (const struct space *space = heap->spaces; space < heap->spaces + HEAP_SPACES; space++) {
        if (wanted < space->bottom || wanted >= space->top)
            continue;
        char *next = space == heap->old.space ? (char *)old_object_at(wanted) : space->bottom;
        while ((next = space_skip_unused(space, next)) < wanted)
            next += object_size((oop)next);
        return next == wanted && object_klass((oop)next) != &well_known.filler_object->klass &&
               object_klass((oop)next) != &well_known.filler_array->klass;
    }
    return false;
}

void heap_measure(uint64_t used[3], uint64_t capacity[3]) {
    const struct space *spaces[] = {heap->young.eden, heap->young.from, heap->old.space};
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++) {
        used[i] = space_used(spaces[i]);
        capacity[i] = spaces[i]->end - spaces[i]->bottom;
    }
    used[OOPVM_SPACE_SURVIVOR] += space_used(heap->young.to);
    used[OOPVM_SPACE_OLD] -= segment->old_free_bytes;
}

void heap_fill(char *start, size_t size) {
    bool narrow_klass = vm_flags.compressed_klasses;
    if (size == MIN_OBJECT_SIZE) {
        object_set_header_as((oop)start, &well_known.filler_object->klass, narrow_klass);
        return;
    }
    *(int32_t *)(start + header_size_as(narrow_klass)) = (size - array_base_as(narrow_klass)) / sizeof(int32_t);
    object_set_header_as((oop)start, &well_known.filler_array->klass, narrow_klass);
}

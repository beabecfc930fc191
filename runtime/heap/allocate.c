// The slow path of allocation. Memory is zeroed, and the TLAB or the object is in place, before a space's top moves
// over it, so an inspector that reads the top first finds nothing stale below it.
#include "heap/allocate.h"

#include "gc/collector.h"
#include "threads/safepoint.h"

enum {
    MAX_TLAB_SIZE = 64 << 10, // by default, so that it is still in the cache from being zeroed
    TLABS_PER_EDEN = 50,
    TLAB_WASTE_FRACTION = 64,
    MAX_ARRAY_LENGTH = INT32_MAX - 2,
    STRESS_FULL_INTERVAL = 64,
};

// Never held across a safepoint.
static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;

struct birth {
    const struct klass *klass;
    size_t size;
    int32_t length;
};

// How far an attempt may go when eden is full.
enum effort { WITHOUT_GC, AFTER_FULL_GC };

static oop initialise(char *memory, const struct birth *birth) {
    oop object = (oop)memory;
    if (klass_is_array(birth->klass))
        *(int32_t *)object_field(object, header_size_as(vm_flags.compressed_klasses)) = birth->length;
    else if (birth->klass->kind == KLASS_MIRROR)
        *(int32_t *)object_field(object, well_known.mirror_size) = birth->size / 8;
    object_set_header_as(object, birth->klass, vm_flags.compressed_klasses);
    return object;
}

static void tlab_set(struct tlab *tlab, char *start, char *end) {
    __atomic_store_n(&tlab->start, NULL, __ATOMIC_RELEASE);
    __atomic_store_n(&tlab->top, start, __ATOMIC_RELEASE);
    __atomic_store_n(&tlab->end, end, __ATOMIC_RELEASE);
    __atomic_store_n(&tlab->start, start, __ATOMIC_RELEASE);
}

static void tlab_drop(struct tlab *tlab) {
    if (tlab->start)
        heap_fill(tlab->top, tlab->end + MIN_OBJECT_SIZE - tlab->top);
    tlab_set(tlab, NULL, NULL);
}

void tlab_retire(struct thread *thread) {
    pthread_mutex_lock(&allocator_lock);
    tlab_drop(&thread->tlab);
    pthread_mutex_unlock(&allocator_lock);
}

static size_t tlab_size(void) {
    size_t eden = heap->young.eden->end - heap->young.eden->bottom;
    size_t size = vm_flags.tlab_size ? vm_flags.tlab_size : MIN(eden / TLABS_PER_EDEN, MAX_TLAB_SIZE);
    return align_up(size, OBJECT_ALIGNMENT);
}

// Zeroes `size` bytes above the top, if there are as many.
static char *eden_clear(size_t size) {
    struct space *eden = heap->young.eden;
    if (size > (size_t)(eden->end - eden->top))
        return NULL;
    space_prepare(eden, eden->top + size);
    return memset(eden->top, 0, size);
}

static void move_top(struct space *space, size_t size) {
    __atomic_store_n(&space->top, space->top + size, __ATOMIC_RELEASE);
}

// As in HotSpot, a TLAB with much room left is kept, and the object that did not fit goes outside it.
static oop allocate_in_new_tlab(struct thread *thread, const struct birth *birth) {
    struct space *eden = heap->young.eden;
    size_t size = MIN(tlab_size(), (size_t)(eden->end - eden->top));
    if (!vm_flags.use_tlab || vm_flags.stress_gc || birth->size + MIN_OBJECT_SIZE > size ||
        (size_t)(thread->tlab.end - thread->tlab.top) > tlab_size() / TLAB_WASTE_FRACTION)
        return NULL;
    tlab_drop(&thread->tlab);
    char *start = eden_clear(size);
    tlab_set(&thread->tlab, start, start + size - MIN_OBJECT_SIZE);
    move_top(eden, size);
    return initialise((char *)tlab_allocate(thread, birth->size), birth);
}

static oop allocate_in_eden(const struct birth *birth) {
    char *start = eden_clear(birth->size);
    if (!start)
        return NULL;
    oop object = initialise(start, birth);
    move_top(heap->young.eden, birth->size);
    return object;
}

static oop allocate_in_old(struct thread *thread, const struct birth *birth, bool may_grow) {
    struct space *old = heap->old.space;
    char *hole = old_take_hole(birth->size);
    if (!hole && !old_make_room(birth->size, may_grow))
        return NULL;
    oop object = initialise(memset(hole ? hole : old->top, 0, birth->size), birth);
    if (!hole) {
        old_record(old->top, birth->size);
        move_top(old, birth->size);
    }
    event_post(thread, (struct oopvm_event){.kind = OOPVM_EVENT_PROMOTION,
                                            .promotion = {.gc_id = heap->total_collections,
                                                          .reason = OOPVM_PROMOTED_AT_BIRTH,
                                                          .objects = 1,
                                                          .bytes = birth->size,
                                                          .object = (oopvm_address)object,
                                                          .klass = (oopvm_address)birth->klass}});
    return object;
}

static bool is_born_old(size_t size) {
    const struct space *eden = heap->young.eden;
    return (vm_flags.pretenure_threshold && size >= vm_flags.pretenure_threshold) ||
           size > (size_t)(eden->end - eden->bottom);
}

static oop attempt(struct thread *thread, const struct birth *birth, enum effort effort) {
    pthread_mutex_lock(&allocator_lock);
    oop object = allocate_in_new_tlab(thread, birth);
    if (!object && !is_born_old(birth->size))
        object = allocate_in_eden(birth);
    if (!object && (effort == AFTER_FULL_GC || is_born_old(birth->size)))
        object = allocate_in_old(thread, birth, effort == AFTER_FULL_GC);
    if (!object && effort == AFTER_FULL_GC) {
        heap_grow_young_fully();
        object = allocate_in_eden(birth);
    }
    pthread_mutex_unlock(&allocator_lock);
    return object;
}

// At a safepoint, so that no other thread takes the room that a collection has made.
static oop collect_and_allocate(struct thread *thread, const struct birth *birth) {
    if (vm_flags.stress_gc) {
        bool full = heap->total_collections % STRESS_FULL_INTERVAL == STRESS_FULL_INTERVAL - 1;
        gc_run(thread, full ? OOPVM_GC_FULL : OOPVM_GC_YOUNG, OOPVM_CAUSE_STRESS);
    }
    oop object = attempt(thread, birth, WITHOUT_GC);
    if (object)
        return object;
    if (gc_run(thread, is_born_old(birth->size) ? OOPVM_GC_FULL : OOPVM_GC_YOUNG, OOPVM_CAUSE_ALLOCATION) ==
        OOPVM_GC_YOUNG)
        return attempt(thread, birth, WITHOUT_GC); // eden is empty, and the object fits it
    return attempt(thread, birth, AFTER_FULL_GC);
}

static oop allocate(struct thread *thread, struct birth birth) {
    oop object = tlab_allocate(thread, birth.size);
    if (object)
        return initialise((char *)object, &birth);
    safepoint_poll(thread);
    if (!vm_flags.stress_gc && (object = attempt(thread, &birth, WITHOUT_GC)))
        return object;
    if (birth.size <= vm_flags.max_heap) {
        safepoint_begin(thread, OOPVM_SAFEPOINT_GC);
        handle_push(thread, collect_and_allocate(thread, &birth));
        safepoint_end(thread);
        object = handle_pop(thread);
    }
    if (!object)
        thread->out_of_memory = "Java heap space";
    return object;
}

oop instance_new(struct thread *thread, const struct klass *klass) {
    return allocate(thread, (struct birth){.klass = klass, .size = klass->layout_helper});
}

oop array_new(struct thread *thread, const struct klass *klass, int32_t length) {
    if ((uint32_t)length > MAX_ARRAY_LENGTH) {
        thread->out_of_memory = "Requested array size exceeds VM limit";
        return NULL;
    }
    return allocate(thread, (struct birth){klass, array_size(klass, length), length});
}

oop mirror_new(struct thread *thread, size_t size) {
    return allocate(thread, (struct birth){.klass = &well_known.class->klass, .size = size});
}

oop object_clone(struct thread *thread, oop original) {
    const struct klass *klass = object_klass(original);
    struct birth birth = {klass, object_size(original), klass_is_array(klass) ? array_length(original) : 0};
    handle_push(thread, original);
    oop copy = allocate(thread, birth);
    original = handle_pop(thread);
    if (!copy)
        return NULL;
    size_t header = header_size_as(vm_flags.compressed_klasses);
    memcpy(object_field(copy, header), object_field(original, header), birth.size - header);
    if (klass->has_references)
        card_mark_range(copy, birth.size);
    return copy;
}

bool metaspace_exhausted(struct thread *thread) {
    thread->out_of_memory = METASPACE_FULL;
    return false;
}

struct oopvm_usage heap_usage(void) {
    uint64_t used[3], capacity[3];
    pthread_mutex_lock(&allocator_lock);
    heap_measure(used, capacity);
    struct oopvm_usage usage = {
        .used = used[0] + used[1] + used[2],
        .capacity = capacity[0] + capacity[1] + capacity[2],
        .max = vm_flags.max_heap - (heap->young.to->limit - heap->young.to->bottom),
        .young_collections = segment->collections[OOPVM_GC_YOUNG],
        .full_collections = segment->collections[OOPVM_GC_FULL],
    };
    pthread_mutex_unlock(&allocator_lock);
    return usage;
}

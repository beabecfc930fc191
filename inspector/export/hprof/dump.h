// What the parts of the HPROF writer share. They run in the order in which they are declared.
#pragma once

#include "export/hprof/hprof.h"
#include "export/hprof/records.h"
#include "heap/trace/trace.h"

typedef enum {
    FORM_NONE, // not an object to the program: a filler, or one that a class archive keeps for an unloaded class
    FORM_MIRROR,
    FORM_VIRTUAL_THREAD,
    FORM_INSTANCE, // from here on the survey only measures them
    FORM_OBJECT_ARRAY,
    FORM_PRIMITIVE_ARRAY,
} Form;

// Where a field lies in the object, and where in its entry.
typedef struct {
    uint32_t from, to;
} Move;

// How the instances of one class are written.
typedef struct {
    Form form;
    uint32_t fixed_bytes;   // of an entry, without any elements
    uint32_t element_bytes; // in an entry
    uint32_t primitive_count, reference_count;
    Move *moves; // the primitives in the entry's order, each from the word that ends with it; then the references
    uint64_t class_id;
} Plan;

// A segment of whole objects, or a slice of the segment of one long array.
typedef struct {
    Position first, end; // `end` is 0 for a slice
    uint32_t first_element, element_count;
} Block;

enum { BLOCK_BYTES = 512 * 1024 };

typedef struct {
    Vm *vm;
    HprofOptions options;
    HprofSummary *summary;
    FrozenHeap *heap;
    GArray *roots;      // of Root
    Marks marks;        // after the survey, exactly the objects that have an entry, less the keys of `stand_ins`
    GHashTable *loaded; // a set of Klasses
    Plan *plans;        // by Klass.index, up to the heap's class limit

    GHashTable *stand_ins; // from the address of a box to that of the box that is named in its place
    GArray *loose;         // the Positions of instances that are in no Block
    GArray *blocks;        // of Block
    size_t largest_block;
    GArray *mirrors, *virtual_threads; // of Address

    Records records;
    GHashTable *class_serials; // by class_id, which two Klasses may share
} Dump;

// objects.c: gives a plan to each class that has instances.
void plans_make(Dump *dump);

// boxes.c: for a redacted dump, fills the stand-ins.
void shared_boxes_hide(Dump *dump);

// layout_facts.c: what a redacted dump keeps.
bool static_is_layout_fact(const Dump *dump, const Field *field);
static inline bool bytes_are_layout_fact(const uint8_t *bytes, size_t size) {
    static const char key[] = "java.vm.compressedOopsMode";
    return size == sizeof key - 1 && memcmp(bytes, key, sizeof key - 1) == 0;
}

// survey.c: unmarks what has no form, lists mirrors and virtual threads, and cuts the rest into blocks.
bool objects_survey(Dump *dump, GError **error);

// classes.c: records the class of each mirror and each instance.
void classes_record(Dump *dump);
// Records the class, unless it has been.
uint32_t class_serial(Dump *dump, const Klass *klass);

// roots.c: records threads, their stacks, and all other roots.
bool roots_record(Dump *dump, GError **error);

// objects.c: each may overwrite this many bytes after what it writes.
enum { ENCODING_SLACK = 8 };
void loose_objects_record(Dump *dump);
size_t block_encode(const Dump *dump, const Block *block, uint8_t *into);

// False for a class that a class archive only holds ready, or that has been unloaded. JDK 8 lists few arrays.
static inline bool class_exists(const Dump *dump, const Klass *klass) {
    return g_hash_table_contains(dump->loaded, klass) || (klass->kind == KLASS_ARRAY && klass_mirror(dump->vm, klass));
}

// 0 if oopvm has yet to make it, or a damaged file has something else at that address.
static inline Address class_mirror(const Dump *dump, const Klass *klass) {
    Oop mirror;
    bool is_mirror = oop_probe(dump->vm, klass_mirror(dump->vm, klass), &mirror) && mirror.klass->kind == KLASS_MIRROR;
    const Klass *owner = is_mirror ? mirror_klass(dump->vm, &mirror) : NULL;
    // Several Klasses of one array class may share a mirror.
    return owner && (owner->address == klass->address ||
                     (klass->kind == KLASS_ARRAY && g_str_equal(owner->name, klass->name)))
               ? mirror.address
               : 0;
}

// A class is identified by its mirror's address, if it has a mirror.
static inline uint64_t class_id(const Dump *dump, const Klass *klass) {
    return class_mirror(dump, klass) ?: klass->address;
}

// The address of the class's loader, which a damaged file may lack; 0 for the bootstrap loader.
static inline Address class_loader(const Dump *dump, const Klass *klass) {
    return klass->loader_data ? class_ops(dump->vm)->loader(dump->vm, klass->loader_data) : 0;
}

// Clears a fault, so that an unreadable part of one class or thread is left out of the file and spoils nothing else.
static inline void fault_absorb(const Dump *dump) {
    g_autoptr(GError) fault = NULL;
    if (!reader_check(dump->vm->reader, &fault) && !dump->summary->damage)
        dump->summary->damage = g_strdup(fault->message);
}

// 0 for an object without an entry: a referent that a collection would clear, or the target of a dangling reference in
// garbage.
ALWAYS_INLINE uint64_t object_id(const Dump *dump, const HeapView *view, Address object) {
    Position position = view_position(view, object);
    if (G_LIKELY(position != NO_POSITION && bit_test(dump->marks.starts.data, position)))
        return object;
    return GPOINTER_TO_SIZE(g_hash_table_lookup(dump->stand_ins, GSIZE_TO_POINTER(object)));
}

static inline void object_unmark(const Dump *dump, Position position) {
    bit_clear(dump->marks.starts.data, position);
}

// As many of an array's elements as a segment, whose length has 32 bits, can hold.
static inline uint32_t elements_kept(const Plan *plan, uint32_t length) {
    return MIN(length, (UINT32_MAX - plan->fixed_bytes) / plan->element_bytes);
}

enum { PREFETCH_BYTES = 1024 }; // how far ahead of a pass over the marked objects the heap is fetched

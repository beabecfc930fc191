// The verifier's view of a frame, and what each instruction does to it. For stack_map.c.
#pragma once

#include "backends/hotspot/metadata/opcodes.h"
#include "export/classfile/stack_map.h"

// The StackMapTable's numbers, and one more.
typedef enum {
    ITEM_TOP, // also the second slot of a long or a double
    ITEM_INT,
    ITEM_FLOAT,
    ITEM_DOUBLE,
    ITEM_LONG,
    ITEM_NULL,
    ITEM_UNINITIALIZED_THIS,
    ITEM_OBJECT,
    ITEM_UNINITIALIZED,
    ITEM_MERGED, // of several classes
} ItemTag;

// An array of primitives is an object of no dimensions whose name is "[I".
typedef struct {
    uint8_t tag;
    uint8_t dimensions; // of an ITEM_OBJECT or an ITEM_MERGED
    uint32_t id;        // of the name, the `new` instruction's bci, or the slot where the classes merged
} Item;

static inline bool item_equal(Item a, Item b) {
    return a.tag == b.tag && a.dimensions == b.dimensions && a.id == b.id;
}

typedef struct {
    uint32_t height; // the locals, and what is on the stack
    Item slots[];
} Frame;

typedef struct {
    const MethodBody *body;
    Constants *constants;
    GPtrArray *names; // by Item.id
    GHashTable *name_ids;
    uint32_t locals, capacity;
    Frame *frame;
    bool broken; // the code makes no sense
    // Optional. Hears of each use of a merged item as a type; `is_class` if that is certain to be no interface.
    void (*demand)(void *data, Item merged, Item type, bool is_class);
    void *data;
} Machine;

// Starts with the frame at the method's entry.
void machine_init(Machine *machine, const MethodBody *body, Constants *constants);
void machine_clear(Machine *machine);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, machine_clear)

// For the name in a class entry: "java/lang/String", "[[I".
Item machine_class_item(Machine *machine, const char *name);

void machine_step(Machine *machine, const Instruction *instruction);

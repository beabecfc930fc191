// What the parts of the verifier share: its types, its state and the stack map.
#pragma once

#include "bytecode.h"
#include "verifier.h"

// In the order of the stack map's tags.
enum type_kind {
    TYPE_TOP, // unusable, or the second slot of a long or a double
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LONG,
    TYPE_NULL,
    TYPE_UNINITIALIZED_THIS,
    TYPE_OBJECT,
    TYPE_UNINITIALIZED,
};

struct type {
    uint8_t kind;
    char element;        // of an object: 'L', or the letter of an array's primitive
    uint16_t dimensions; // of an object
    uint16_t length;     // of `name`
    uint16_t new_bci;    // of an uninitialized object
    const char *name;    // the class, if `element` is 'L'; not terminated
};

// The types that the stack map declares at one bci: its locals, then its operands.
struct declared_frame {
    uint32_t local_count, depth;
    bool owes_constructor; // one of the locals is TYPE_UNINITIALIZED_THIS
    struct type types[];
};

struct verifier {
    const struct class_file *file;
    const struct method_info *method;
    const struct class_relations *relations;
    GError *error; // the first fault found

    struct flow *flow;
    struct declared_frame **declared; // by bci
    uint32_t bci, depth;
    struct type *locals, *stack; // one array, in which TYPE_TOP follows each long and double
    bool locals_changed;         // since they were last compared with the handlers'
    bool owes_constructor;       // it is a constructor that has yet to call super() or this()
    uint64_t comparisons;        // of types with declared ones, so far
};

// Records a fault at the current bci and returns false.
bool verifier_fail(struct verifier *verifier, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct type type_from_descriptor(const char *descriptor);
struct type type_from_class_name(const char *name);
bool type_is_assignable(const struct verifier *verifier, struct type from, struct type to);

static inline bool type_is_wide(struct type type) {
    return type.kind == TYPE_LONG || type.kind == TYPE_DOUBLE;
}

static inline bool type_is_oop(struct type type) {
    return type.kind >= TYPE_NULL;
}

// Fills `declared`. The locals must hold the arguments, and the flow must know where instructions start.
bool stack_map_read(struct verifier *verifier);

// Applies one instruction to the locals and the stack. The caller handles control flow.
void verify_instruction(struct verifier *verifier, const struct bytecode *bytecode);

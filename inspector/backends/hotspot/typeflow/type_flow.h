// Infers the types of a method's locals and operands from its bytecode, as the type-inferring verifier does (JVMS
// 4.10.2). Subroutines (jsr and ret), which javac has not written since Java 6, count as broken code.
#pragma once

#include "backends/hotspot/metadata/method.h"
#include "backends/hotspot/metadata/opcodes.h"

// The tags of the StackMapTable's verification_type_info, and one more.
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
} VerificationType;

static inline bool type_equal(VerificationType a, VerificationType b) {
    return a.tag == b.tag && a.dimensions == b.dimensions && a.id == b.id;
}

static inline unsigned type_width(VerificationType type) {
    return type.tag == ITEM_LONG || type.tag == ITEM_DOUBLE ? 2 : 1;
}

typedef struct {
    uint32_t height; // the locals, and what is on the operand stack
    VerificationType slots[];
} TypeState;

typedef struct {
    const Method *method;
    uint8_t *code;          // from method_bytecode
    const GArray *handlers; // from method_handlers
    const char *descriptor; // the method's
    void *pool;
    // The descriptor of a field, a method, a call site or a constant that ldc can load.
    const char *(*descriptor_at)(void *pool, uint16_t index);
    // The name of a class entry, or of a member's class. Without it every reference has one and the same ITEM_OBJECT.
    const char *(*class_at)(void *pool, uint16_t index);
    uint16_t this_class;
} MethodBody;

// For a loadable constant of this tag; NULL for an entry that has a name and type.
const char *constant_descriptor(PoolTag tag);

typedef struct TypeFlow TypeFlow;
struct TypeFlow {
    const MethodBody *body;
    uint32_t locals, capacity; // in slots
    TypeState *current;
    int32_t *state_index;    // by bci: into `states`, or -1 where no state is kept
    GPtrArray *states;       // each NULL until it is reached
    bool *pending, *reached; // by bci
    GPtrArray *names;        // by VerificationType.id
    GHashTable *name_ids;
    uint64_t budget; // of slots that may still be merged
    bool changed;
    bool broken; // no verifier would pass the code
    // Both optional. An ITEM_MERGED is used as a type, which `is_class` if it is certainly no interface; or it flows
    // into another.
    void (*on_use)(TypeFlow *flow, VerificationType merged, VerificationType type, bool is_class);
    void (*on_merge)(TypeFlow *flow, VerificationType from, VerificationType into);
};

// `current` starts as the state at the method's entry. States will be kept where a StackMapTable needs a frame.
void type_flow_init(TypeFlow *flow, const MethodBody *body);
void type_flow_clear(TypeFlow *flow);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TypeFlow, type_flow_clear)

// Keeps the state before this instruction too.
void type_flow_keep(TypeFlow *flow, uint32_t bci);
// Runs from the entry until the kept states no longer change.
void type_flow_run(TypeFlow *flow);
// Runs the pending blocks or, with `all`, every one that was reached, until `changed` stays false.
void type_flow_settle(TypeFlow *flow, bool all);

// NULL unless a state is kept there and has been reached.
static inline const TypeState *type_flow_state(const TypeFlow *flow, uint32_t bci) {
    return flow->state_index[bci] < 0 ? NULL : flow->states->pdata[flow->state_index[bci]];
}

// effects.c

// For the name in a class entry: "java/lang/String", "[[I".
VerificationType type_of_class(TypeFlow *flow, const char *name);
// Stores the receiver and the parameters in the locals of `current`.
void type_flow_enter(TypeFlow *flow);
// Applies one instruction to `current`.
void type_flow_step(TypeFlow *flow, const Instruction *instruction);

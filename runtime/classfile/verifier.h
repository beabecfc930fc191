// Follows the type of every local and operand through a method, taking the types at joins from its stack map. That
// proves the code safe to translate, and tells the collector which slots are references at each bytecode.
#pragma once

#include "class_file.h"

// So that a slot's number fits in 16 bits.
enum { MAX_FRAME_SLOTS = 65000 };

// The state just before the instruction at a bci.
struct flow_point {
    uint32_t oop_map; // where in flow.oop_maps its bitmap starts: a bit for each local, then for each operand
    uint16_t depth;   // of the operand stack, in slots
    bool is_instruction;
    bool is_join; // a branch or an exception may lead here
};

struct flow {
    struct flow_point *points; // by bci
    GByteArray *oop_maps;
};

// What the verifier asks about other classes.
struct class_relations {
    // Whether an instance of the class `from` may be used as a `to`, which is another class and not Object.
    // `from` is NULL for an array.
    bool (*is_assignable)(const char *from, const char *to, void *context);
    // Whether the member is named through a superclass, and is protected and declared in another package.
    bool (*is_protected)(const struct member_reference *member, void *context);
    void *context;
};

// With no `relations`, classes are taken on trust. A method without code gets one point, for its arguments.
bool method_verify(const struct class_file *file, const struct method_info *method,
                   const struct class_relations *relations, struct flow *flow, GError **error);
void flow_clear(struct flow *flow);

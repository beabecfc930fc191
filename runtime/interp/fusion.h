// Handlers that load a field or an element, and go on with the instruction that takes the value. That saves a dispatch,
// which costs more than either does. Such a handler takes the load's place, and the instruction after it stays as it
// is, so that each can still throw and be resumed alone. They are for the compact layout only.
#pragma once

#include "interp/handlers.h"

// False for a null array, or an index out of bounds.
ALWAYS_INLINE bool array_has_index(oop array, uint32_t index, bool compact) {
    return G_LIKELY(array) && G_LIKELY(index < (uint32_t)array_length_as(array, narrow_klasses(compact)));
}

ALWAYS_INLINE void *array_element(oop array, uint32_t index, enum basic_type type, bool compact) {
    size_t size = type != T_OBJECT ? 1U << (type & 3) : narrow_oops(compact) ? 4 : 8;
    return object_field(array, array_base_as(narrow_klasses(compact)) + index * size);
}

// False if the load has to throw.
ALWAYS_INLINE bool fused_load(const struct insn *pc, union slot *slots, struct last_result last, enum load load,
                              enum basic_type type, union slot *value) {
    const void *address;
    if (load >= LOAD_ELEMENT) {
        oop array = slots[pc->b].object;
        uint32_t index = (load == LOAD_ELEMENT_AT_HELD ? last.value : slots[pc->c]).i + pc->offset;
        if (!array_has_index(array, index, true))
            return false;
        address = array_element(array, index, type, true);
    } else {
        oop object = load == LOAD_STATIC ? *pc->handle : slots[pc->c].object;
        if (load == LOAD_FIELD && G_UNLIKELY(!object))
            return false;
        address = object_field(object, pc->offset);
    }
    *value = slots[pc->a] = value_load(address, type, true);
    return true;
}

#define FUSED_HANDLER(load, name, held, type, body, ...)                                           \
    static void name##_##load##_##held(HANDLER_PARAMETERS) {                                       \
        union slot value;                                                                          \
        if (!fused_load(pc, slots, last, load, type, &value))                                      \
            return ((load) == LOAD_FIELD ? throw_null_pointer : throw_bad_load)(UNHELD_ARGUMENTS); \
        body(pc + 1, slots, frame, thread, last_result_of(value), held, ##__VA_ARGS__);            \
    }
#define FUSED_ENTRY(load, name, held) [FUSED_INDEX(load, held)] = name##_##load##_##held,
#define EACH_LOAD(X, ...)      \
    X(LOAD_FIELD, __VA_ARGS__) \
    X(LOAD_STATIC, __VA_ARGS__) X(LOAD_ELEMENT, __VA_ARGS__) X(LOAD_ELEMENT_AT_HELD, __VA_ARGS__)

// A HANDLER_SET whose operand b, which has that type, may come from a fused load.
#define FUSING_SET_B(name, type_b, body, ...)                           \
    HELD_HANDLERS(name, body, ##__VA_ARGS__)                            \
    EACH_LOAD(FUSED_HANDLER, name, HELD_B, type_b, body, ##__VA_ARGS__) \
    static handler_set name = {name##_alone, name##_held_b, name##_held_c, EACH_LOAD(FUSED_ENTRY, name, HELD_B)};

// The same for both operands.
#define FUSING_SET(name, type_b, type_c, body, ...)                        \
    HELD_HANDLERS(name, body, ##__VA_ARGS__)                               \
    EACH_LOAD(FUSED_HANDLER, name, HELD_B, type_b, body, ##__VA_ARGS__)    \
    EACH_LOAD(FUSED_HANDLER, name, HELD_C, type_c, body, ##__VA_ARGS__)    \
    static handler_set name = {name##_alone, name##_held_b, name##_held_c, \
                               EACH_LOAD(FUSED_ENTRY, name, HELD_B) EACH_LOAD(FUSED_ENTRY, name, HELD_C)};

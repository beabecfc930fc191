// Making arrays, and reading and writing their elements.
#include "alloc/allocate.h"
#include "classfile/descriptor.h"
#include "interp/fusion.h"

ALWAYS_INLINE void load_length(HANDLER_PARAMETERS, enum held held, bool compact) {
    oop array = OPERAND_B(T_OBJECT).object;
    if (G_UNLIKELY(!array))
        return throw_null_pointer(UNHELD_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_int(array_length_as(array, narrow_klasses(compact))));
}

static void throw_bad_access(HANDLER_PARAMETERS, oop array) {
    if (!array)
        return throw_null_pointer(UNHELD_ARGUMENTS);
    int32_t index = (int32_t)(slots[pc->c].i + pc->offset);
    frame_stop(pc, frame, thread);
    throw_new(thread, "ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d", index,
              array_length(array));
}

SLOW_PATH void throw_bad_load(HANDLER_PARAMETERS) {
    throw_bad_access(HANDLER_ARGUMENTS, slots[pc->b].object);
}

static SLOW_PATH void throw_bad_store(HANDLER_PARAMETERS) {
    throw_bad_access(HANDLER_ARGUMENTS, slots[pc->a].object);
}

static SLOW_PATH void throw_wrong_class(HANDLER_PARAMETERS) {
    g_autofree char *name = class_name_dotted(object_klass(slots[pc->b].object)->name->body);
    frame_stop(pc, frame, thread);
    throw_new(thread, "ArrayStoreException", "%s", name);
}

// For a reference whose class is not plainly a subclass of the element type. The array and the index are good.
static OUT_OF_LINE void store_after_full_check(HANDLER_PARAMETERS) {
    oop array = slots[pc->a].object;
    oop value = slots[pc->b].object;
    if (!klass_is_subtype(object_klass(value), ((const struct array_klass *)object_klass(array))->element))
        return throw_wrong_class(HANDLER_ARGUMENTS);
    slot_store(array_slot(array, slots[pc->c].i + pc->offset), value);
    dispatch_next(HANDLER_ARGUMENTS);
}

ALWAYS_INLINE bool plainly_fits(oop value, oop array, bool compact) {
    const struct klass *element =
        ((const struct array_klass *)object_klass_as(array, narrow_klasses(compact)))->element;
    return !value || object_klass_as(value, narrow_klasses(compact))->primary_supers[element->depth] == element;
}

ALWAYS_INLINE void access_element(HANDLER_PARAMETERS, enum held held, bool compact, enum basic_type type,
                                  bool is_store) {
    oop array = is_store ? slots[pc->a].object : OPERAND_B(T_OBJECT).object;
    uint32_t index = OPERAND_C(T_INT).i + pc->offset;
    if (!array_has_index(array, index, compact))
        return (is_store ? throw_bad_store : throw_bad_load)(UNHELD_ARGUMENTS);
    void *element = array_element(array, index, type, compact);
    if (!is_store)
        return dispatch_result(HANDLER_ARGUMENTS, value_load(element, type, compact));
    union slot value = OPERAND_B(type);
    if (type == T_OBJECT && G_UNLIKELY(!plainly_fits(value.object, array, compact)))
        return store_after_full_check(UNHELD_ARGUMENTS);
    value_store(element, type, value, compact);
    dispatch_next(HANDLER_ARGUMENTS);
}

// Makes an array whose elements are arrays of the next lengths, none of which is negative.
static oop make_array(struct thread *thread, const struct klass *klass, const union slot *lengths, unsigned count) {
    oop *array = handle_push(thread, allocated(thread, array_new(thread, klass, lengths->i)));
    for (int32_t i = 0; *array && count > 1 && i < lengths->i; i++) {
        oop element = make_array(thread, ((const struct array_klass *)klass)->element, lengths + 1, count - 1);
        if (element)
            slot_store(array_slot(*array, i), element);
        else
            *array = NULL;
    }
    return handle_pop(thread);
}

SLOW_PATH void op_new_multi_array(HANDLER_PARAMETERS) {
    frame_stop(pc, frame, thread);
    const union slot *lengths = slots + pc->b;
    for (unsigned i = 0; i < pc->index; i++) {
        if (lengths[i].i < 0) {
            throw_new(thread, "NegativeArraySizeException", "%d", lengths[i].i);
            return;
        }
    }
    oop array = make_array(thread, pc->klass, lengths, pc->index);
    if (array)
        frame_complete(frame, slot_object(array));
}

ALWAYS_INLINE void allocate_array(HANDLER_PARAMETERS, bool compact) {
    int32_t length = slots[pc->b].i;
    oop array = length < 0 ? NULL : array_try_new_as(thread, pc->klass, length, narrow_klasses(compact));
    if (G_UNLIKELY(!array))
        return op_new_multi_array(HANDLER_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_object(array));
}

LAYOUT_HANDLERS(op_new_array, allocate_array)

handler *new_array_handler(void) {
    return FOR_LAYOUT(op_new_array);
}

#define LOAD_SETS(name, type)                                                      \
    FUSING_SET(name##_compact, T_OBJECT, T_INT, access_element, true, type, false) \
    HANDLER_SET(name##_any, access_element, false, type, false)
// `operand` is the type that the value has on the stack.
#define STORE_SETS(name, type, operand)                                     \
    FUSING_SET_B(name##_compact, operand, access_element, true, type, true) \
    HANDLER_SET(name##_any, access_element, false, type, true)

FUSING_SET_B(op_length_compact, T_OBJECT, load_length, true)
HANDLER_SET(op_length_any, load_length, false)
LOAD_SETS(op_load_byte, T_BYTE)
LOAD_SETS(op_load_char, T_CHAR)
LOAD_SETS(op_load_short, T_SHORT)
LOAD_SETS(op_load_int, T_INT)
LOAD_SETS(op_load_long, T_LONG)
LOAD_SETS(op_load_double, T_DOUBLE)
LOAD_SETS(op_load_reference, T_OBJECT)
STORE_SETS(op_store_byte, T_BYTE, T_INT)
STORE_SETS(op_store_short, T_SHORT, T_INT)
STORE_SETS(op_store_int, T_INT, T_INT)
STORE_SETS(op_store_long, T_LONG, T_LONG)
STORE_SETS(op_store_double, T_DOUBLE, T_DOUBLE)
STORE_SETS(op_store_reference, T_OBJECT, T_OBJECT)

handler *const *array_handlers(enum opcode opcode) {
    switch (opcode) {
    case OP_BALOAD:
        return FOR_LAYOUT(op_load_byte);
    case OP_CALOAD:
        return FOR_LAYOUT(op_load_char);
    case OP_SALOAD:
        return FOR_LAYOUT(op_load_short);
    case OP_IALOAD:
    case OP_FALOAD:
        return FOR_LAYOUT(op_load_int);
    case OP_LALOAD:
        return FOR_LAYOUT(op_load_long);
    case OP_DALOAD:
        return FOR_LAYOUT(op_load_double);
    case OP_AALOAD:
        return FOR_LAYOUT(op_load_reference);
    case OP_BASTORE:
        return FOR_LAYOUT(op_store_byte);
    case OP_CASTORE:
    case OP_SASTORE:
        return FOR_LAYOUT(op_store_short);
    case OP_IASTORE:
    case OP_FASTORE:
        return FOR_LAYOUT(op_store_int);
    case OP_LASTORE:
        return FOR_LAYOUT(op_store_long);
    case OP_DASTORE:
        return FOR_LAYOUT(op_store_double);
    case OP_AASTORE:
        return FOR_LAYOUT(op_store_reference);
    default:
        return FOR_LAYOUT(op_length);
    }
}

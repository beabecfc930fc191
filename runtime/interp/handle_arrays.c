// Making arrays, and reading and writing their elements.
#include "alloc/allocate.h"
#include "classfile/descriptor.h"
#include "interp/handlers.h"

ALWAYS_INLINE void load_length(HANDLER_PARAMETERS, enum held held, bool compact) {
    oop array = OPERAND_B(T_OBJECT).object;
    if (G_UNLIKELY(!array))
        return throw_null_pointer(HANDLER_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_int(array_length_as(array, narrow_klasses(compact))));
}

static SLOW_PATH void throw_out_of_bounds(const struct insn *pc, oop array, struct frame *frame, struct thread *thread,
                                          int32_t index) {
    frame_stop(pc, frame, thread);
    throw_new(thread, "ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d", index,
              array_length(array));
}

static SLOW_PATH void throw_bad_store(HANDLER_PARAMETERS) {
    g_autofree char *name = class_name_dotted(object_klass(slots[pc->b].object)->name->body);
    frame_stop(pc, frame, thread);
    throw_new(thread, "ArrayStoreException", "%s", name);
}

// For a reference whose class is not plainly a subclass of the element type. The array and the index are good.
static OUT_OF_LINE void store_after_full_check(HANDLER_PARAMETERS) {
    oop array = slots[pc->a].object;
    oop value = slots[pc->b].object;
    if (!klass_is_subtype(object_klass(value), ((const struct array_klass *)object_klass(array))->element))
        return throw_bad_store(HANDLER_ARGUMENTS);
    slot_store(array_slot(array, slots[pc->c].i + pc->offset), value);
    dispatch_next(HANDLER_ARGUMENTS);
}

ALWAYS_INLINE bool plainly_fits(oop value, oop array, bool compact) {
    const struct klass *element =
        ((const struct array_klass *)object_klass_as(array, narrow_klasses(compact)))->element;
    return !value || object_klass_as(value, narrow_klasses(compact))->primary_supers[element->depth] == element;
}

ALWAYS_INLINE void access_element(HANDLER_PARAMETERS, enum held held, bool compact, enum basic_type type, size_t size,
                                  bool is_store) {
    oop array = is_store ? slots[pc->a].object : OPERAND_B(T_OBJECT).object;
    uint32_t index = OPERAND_C(T_INT).i + pc->offset;
    if (G_UNLIKELY(!array))
        return throw_null_pointer(HANDLER_ARGUMENTS);
    if (G_UNLIKELY(index >= (uint32_t)array_length_as(array, narrow_klasses(compact))))
        return throw_out_of_bounds(pc, array, frame, thread, (int32_t)index);
    if (type == T_OBJECT && narrow_oops(compact))
        size = sizeof(uint32_t);
    void *element = object_field(array, array_base_as(narrow_klasses(compact)) + index * size);
    if (!is_store)
        return dispatch_result(HANDLER_ARGUMENTS, value_load(element, type, compact));
    union slot value = OPERAND_B(type);
    if (type == T_OBJECT && G_UNLIKELY(!plainly_fits(value.object, array, compact)))
        return store_after_full_check(HANDLER_ARGUMENTS);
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

LAYOUT_HANDLER_SETS(op_length, load_length)
LAYOUT_HANDLER_SETS(op_load_byte, access_element, T_BYTE, 1, false)
LAYOUT_HANDLER_SETS(op_load_char, access_element, T_CHAR, 2, false)
LAYOUT_HANDLER_SETS(op_load_short, access_element, T_SHORT, 2, false)
LAYOUT_HANDLER_SETS(op_load_int, access_element, T_INT, 4, false)
LAYOUT_HANDLER_SETS(op_load_long, access_element, T_LONG, 8, false)
LAYOUT_HANDLER_SETS(op_load_double, access_element, T_DOUBLE, 8, false)
LAYOUT_HANDLER_SETS(op_load_reference, access_element, T_OBJECT, 8, false)
LAYOUT_HANDLER_SETS(op_store_byte, access_element, T_BYTE, 1, true)
LAYOUT_HANDLER_SETS(op_store_short, access_element, T_SHORT, 2, true)
LAYOUT_HANDLER_SETS(op_store_int, access_element, T_INT, 4, true)
LAYOUT_HANDLER_SETS(op_store_long, access_element, T_LONG, 8, true)
LAYOUT_HANDLER_SETS(op_store_double, access_element, T_DOUBLE, 8, true)
LAYOUT_HANDLER_SETS(op_store_reference, access_element, T_OBJECT, 8, true)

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

// Instance fields, and statics, which are fields of their class's mirror.
#include "interp/handlers.h"

void op_load_handle(HANDLER_PARAMETERS) {
    dispatch_result(HANDLER_ARGUMENTS, slot_object(*pc->handle));
}

ALWAYS_INLINE void access_field(HANDLER_PARAMETERS, enum held held, bool compact, enum basic_type type, bool is_static,
                                bool is_put) {
    oop object = is_static ? *pc->handle : OPERAND_C(T_OBJECT).object;
    if (!is_static && G_UNLIKELY(!object))
        return throw_null_pointer(UNHELD_ARGUMENTS);
    if (!is_put)
        return dispatch_result(HANDLER_ARGUMENTS, value_load(object_field(object, pc->offset), type, compact));
    value_store(object_field(object, pc->offset), type, OPERAND_B(type), compact);
    dispatch_next(HANDLER_ARGUMENTS);
}

#define FIELD_HANDLERS(name, compact, type)                                  \
    HANDLER_SET(get_##name, access_field, compact, type, false, false)       \
    HANDLER_SET(put_##name, access_field, compact, type, false, true)        \
    HANDLER_SET(get_static_##name, access_field, compact, type, true, false) \
    HANDLER_SET(put_static_##name, access_field, compact, type, true, true)  \
    static handler_set *const name[] = {&get_##name, &put_##name, &get_static_##name, &put_static_##name};

FIELD_HANDLERS(byte_field, false, T_BYTE)
FIELD_HANDLERS(char_field, false, T_CHAR)
FIELD_HANDLERS(short_field, false, T_SHORT)
FIELD_HANDLERS(int_field, false, T_INT)
FIELD_HANDLERS(long_field, false, T_LONG)
FIELD_HANDLERS(double_field, false, T_DOUBLE)
FIELD_HANDLERS(narrow_field, true, T_OBJECT)
FIELD_HANDLERS(wide_field, false, T_OBJECT)

handler *const *field_handlers(enum basic_type type, bool is_static, bool is_put) {
    static handler_set *const *const families[] = {
        [T_BOOLEAN] = byte_field, [T_BYTE] = byte_field,     [T_CHAR] = char_field,
        [T_SHORT] = short_field,  [T_INT] = int_field,       [T_FLOAT] = int_field,
        [T_LONG] = long_field,    [T_DOUBLE] = double_field, [T_OBJECT] = wide_field,
    };
    handler_set *const *family = type == T_OBJECT && vm_flags.compressed_oops ? narrow_field : families[type];
    return *family[2 * is_static + is_put];
}

ALWAYS_INLINE union slot volatile_load(const void *address, enum basic_type type, size_t size) {
    union slot raw;
    switch (size) {
    case 1:
        return slot_int(__atomic_load_n((const int8_t *)address, __ATOMIC_SEQ_CST));
    case 2:
        raw = slot_int(__atomic_load_n((const uint16_t *)address, __ATOMIC_SEQ_CST));
        return type == T_SHORT ? slot_int((int16_t)raw.i) : raw;
    case 4:
        raw = slot_int(__atomic_load_n((const uint32_t *)address, __ATOMIC_SEQ_CST));
        return type == T_OBJECT ? slot_long(raw.bits << NARROW_SHIFT) : raw;
    default:
        return slot_long(__atomic_load_n((const uint64_t *)address, __ATOMIC_SEQ_CST));
    }
}

ALWAYS_INLINE void volatile_store(void *address, enum basic_type type, size_t size, union slot value) {
    switch (size) {
    case 1:
        __atomic_store_n((uint8_t *)address, value.bits, __ATOMIC_SEQ_CST);
        break;
    case 2:
        __atomic_store_n((uint16_t *)address, value.bits, __ATOMIC_SEQ_CST);
        break;
    case 4:
        __atomic_store_n((uint32_t *)address, value.bits >> (type == T_OBJECT ? NARROW_SHIFT : 0), __ATOMIC_SEQ_CST);
        break;
    default:
        __atomic_store_n((uint64_t *)address, value.bits, __ATOMIC_SEQ_CST);
        break;
    }
    if (type == T_OBJECT)
        card_mark(address);
}

ALWAYS_INLINE void access_volatile(HANDLER_PARAMETERS, oop object, bool is_put) {
    if (G_UNLIKELY(!object))
        return throw_null_pointer(UNHELD_ARGUMENTS);
    if (!is_put)
        return dispatch_result(HANDLER_ARGUMENTS, volatile_load(object_field(object, pc->offset), pc->index, pc->d));
    volatile_store(object_field(object, pc->offset), pc->index, pc->d, slots[pc->b]);
    dispatch_next(HANDLER_ARGUMENTS);
}

static void get_volatile(HANDLER_PARAMETERS) {
    access_volatile(HANDLER_ARGUMENTS, slots[pc->c].object, false);
}

static void put_volatile(HANDLER_PARAMETERS) {
    access_volatile(HANDLER_ARGUMENTS, slots[pc->c].object, true);
}

static void get_static_volatile(HANDLER_PARAMETERS) {
    access_volatile(HANDLER_ARGUMENTS, *pc->handle, false);
}

static void put_static_volatile(HANDLER_PARAMETERS) {
    access_volatile(HANDLER_ARGUMENTS, *pc->handle, true);
}

handler *volatile_field_handler(bool is_static, bool is_put) {
    static handler *const handlers[] = {get_volatile, put_volatile, get_static_volatile, put_static_volatile};
    return handlers[2 * is_static + is_put];
}

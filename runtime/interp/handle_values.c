// Moves, arithmetic and conversions. Integers are computed unsigned, which wraps as Java does.
#include "interp/handlers.h"

#include <math.h>

void op_nop(HANDLER_PARAMETERS) {
    dispatch_next(HANDLER_ARGUMENTS);
}

void op_move(HANDLER_PARAMETERS) {
    slots[pc->a] = slots[pc->b];
    dispatch_next(HANDLER_ARGUMENTS);
}

void op_move_pair(HANDLER_PARAMETERS) {
    slots[pc->a] = slots[pc->b];
    slots[pc->c] = slots[pc->d];
    dispatch_next(HANDLER_ARGUMENTS);
}

void op_constant(HANDLER_PARAMETERS) {
    slots[pc->a] = pc->constant;
    dispatch_next(HANDLER_ARGUMENTS);
}

// Copies the c slots below slot b, inserting them at a.
void op_duplicate(HANDLER_PARAMETERS) {
    union slot *top = slots + pc->b;
    union slot *bottom = slots + pc->a;
    size_t count = pc->c;
    for (volatile union slot *slot = top - 1; slot >= bottom; slot--) // volatile, or it becomes a call of memmove
        slot[count].bits = slot->bits;
    bottom[0] = top[0];
    bottom[count - 1] = top[count - 1];
    dispatch_next(HANDLER_ARGUMENTS);
}

void op_swap(HANDLER_PARAMETERS) {
    union slot first = slots[pc->a];
    slots[pc->a] = slots[pc->b];
    slots[pc->b] = first;
    dispatch_next(HANDLER_ARGUMENTS);
}

ALWAYS_INLINE int32_t saturate_to_int(double value) {
    if (G_LIKELY(fabs(value) < 0x1p31))
        return (int32_t)value;
    return value > 0 ? INT32_MAX : value < 0 ? INT32_MIN : 0;
}

ALWAYS_INLINE int64_t saturate_to_long(double value) {
    if (G_LIKELY(fabs(value) < 0x1p63))
        return (int64_t)value;
    return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
}

// `result` is an expression in x.
#define UNARY(name, result)                     \
    static void op_##name(HANDLER_PARAMETERS) { \
        const union slot *x = &slots[pc->b];    \
        slots[pc->a] = (result);                \
        dispatch_next(HANDLER_ARGUMENTS);       \
    }

UNARY(ineg, slot_int(-x->bits))
UNARY(lneg, slot_long(-x->bits))
UNARY(fneg, slot_float(-x->f))
UNARY(dneg, slot_double(-x->d))
UNARY(i2l, slot_long(x->i))
UNARY(i2f, slot_float((float)x->i))
UNARY(i2d, slot_double(x->i))
UNARY(l2i, slot_int(x->bits))
UNARY(l2f, slot_float((float)x->l))
UNARY(l2d, slot_double((double)x->l))
UNARY(f2i, slot_int(saturate_to_int(x->f)))
UNARY(f2l, slot_long(saturate_to_long(x->f)))
UNARY(f2d, slot_double(x->f))
UNARY(d2i, slot_int(saturate_to_int(x->d)))
UNARY(d2l, slot_long(saturate_to_long(x->d)))
UNARY(d2f, slot_float((float)x->d))
UNARY(i2b, slot_int((int8_t)x->i))
UNARY(i2c, slot_int((uint16_t)x->i))
UNARY(i2s, slot_int((int16_t)x->i))

handler *unary_handler(enum opcode opcode) {
    // clang-format off
    static handler *const handlers[OP_JSR_W + 1] = {
        [OP_INEG] = op_ineg, op_lneg, op_fneg, op_dneg,
        [OP_I2L] = op_i2l, op_i2f, op_i2d, op_l2i, op_l2f, op_l2d, op_f2i, op_f2l, op_f2d, op_d2i, op_d2l, op_d2f,
        [OP_I2B] = op_i2b, op_i2c, op_i2s,
    };
    // clang-format on
    return handlers[opcode];
}

static SLOW_PATH void throw_division_by_zero(HANDLER_PARAMETERS) {
    frame_stop(HANDLER_ARGUMENTS);
    throw_new(thread, "ArithmeticException", "/ by zero");
}

// `result` and `divides_by_zero` are expressions in x and y.
#define BINARY_WITH(name, operand, divides_by_zero, result)   \
    static void name(HANDLER_PARAMETERS) {                    \
        const union slot *x = &slots[pc->b];                  \
        const union slot *y = &(operand);                     \
        if (G_UNLIKELY(divides_by_zero))                      \
            return throw_division_by_zero(HANDLER_ARGUMENTS); \
        slots[pc->a] = (result);                              \
        dispatch_next(HANDLER_ARGUMENTS);                     \
    }
#define DIVISION(name, divides_by_zero, result)                   \
    BINARY_WITH(op_##name, slots[pc->c], divides_by_zero, result) \
    BINARY_WITH(op_##name##_constant, pc->constant, divides_by_zero, result)
#define BINARY(name, result) DIVISION(name, false, result)

BINARY(iadd, slot_int(x->bits + y->bits))
BINARY(isub, slot_int(x->bits - y->bits))
BINARY(imul, slot_int(x->bits * y->bits))
BINARY(ishl, slot_int((uint32_t)x->i << (y->i & 31)))
BINARY(ishr, slot_int(x->i >> (y->i & 31)))
BINARY(iushr, slot_int((uint32_t)x->i >> (y->i & 31)))
BINARY(ladd, slot_long(x->bits + y->bits))
BINARY(lsub, slot_long(x->bits - y->bits))
BINARY(lmul, slot_long(x->bits * y->bits))
BINARY(lshl, slot_long(x->bits << (y->i & 63)))
BINARY(lshr, slot_long(x->l >> (y->i & 63)))
BINARY(lushr, slot_long(x->bits >> (y->i & 63)))
BINARY(bit_and, slot_long(x->bits & y->bits))
BINARY(bit_or, slot_long(x->bits | y->bits))
BINARY(bit_xor, slot_long(x->bits ^ y->bits))
// The processor traps on the least value divided by -1.
DIVISION(idiv, y->i == 0, slot_int(y->i == -1 ? -(uint32_t)x->i : (uint32_t)(x->i / y->i)))
DIVISION(irem, y->i == 0, slot_int(y->i == -1 ? 0 : x->i % y->i))
DIVISION(ldiv, y->l == 0, slot_long(y->l == -1 ? -x->bits : (uint64_t)(x->l / y->l)))
DIVISION(lrem, y->l == 0, slot_long(y->l == -1 ? 0 : x->l % y->l))
BINARY(fadd, slot_float(x->f + y->f))
BINARY(fsub, slot_float(x->f - y->f))
BINARY(fmul, slot_float(x->f * y->f))
BINARY(fdiv, slot_float(x->f / y->f))
BINARY(frem, slot_float(fmodf(x->f, y->f)))
BINARY(dadd, slot_double(x->d + y->d))
BINARY(dsub, slot_double(x->d - y->d))
BINARY(dmul, slot_double(x->d * y->d))
BINARY(ddiv, slot_double(x->d / y->d))
BINARY(drem, slot_double(fmod(x->d, y->d)))
BINARY(lcmp, slot_int((x->l > y->l) - (x->l < y->l)))
BINARY(fcmpl, slot_int(x->f > y->f ? 1 : x->f == y->f ? 0 : -1))
BINARY(fcmpg, slot_int(x->f < y->f ? -1 : x->f != y->f))
BINARY(dcmpl, slot_int(x->d > y->d ? 1 : x->d == y->d ? 0 : -1))
BINARY(dcmpg, slot_int(x->d < y->d ? -1 : x->d != y->d))

// clang-format off
#define ORDERED(name) {op_##name, op_##name##_constant, false}
#define COMMUTING(name) {op_##name, op_##name##_constant, true}

const struct binary_handlers *binary_handlers(enum opcode opcode) {
    static const struct binary_handlers handlers[OP_JSR_W + 1] = {
        [OP_IADD] = COMMUTING(iadd), COMMUTING(ladd), COMMUTING(fadd), COMMUTING(dadd),
        [OP_ISUB] = ORDERED(isub), ORDERED(lsub), ORDERED(fsub), ORDERED(dsub),
        [OP_IMUL] = COMMUTING(imul), COMMUTING(lmul), COMMUTING(fmul), COMMUTING(dmul),
        [OP_IDIV] = ORDERED(idiv), ORDERED(ldiv), ORDERED(fdiv), ORDERED(ddiv),
        [OP_IREM] = ORDERED(irem), ORDERED(lrem), ORDERED(frem), ORDERED(drem),
        [OP_ISHL] = ORDERED(ishl), ORDERED(lshl), ORDERED(ishr), ORDERED(lshr), ORDERED(iushr), ORDERED(lushr),
        [OP_IAND ... OP_LAND] = COMMUTING(bit_and),
        [OP_IOR ... OP_LOR] = COMMUTING(bit_or),
        [OP_IXOR ... OP_LXOR] = COMMUTING(bit_xor),
        [OP_LCMP] = ORDERED(lcmp), ORDERED(fcmpl), ORDERED(fcmpg), ORDERED(dcmpl), ORDERED(dcmpg),
    };
    return handlers[opcode].with_slot ? &handlers[opcode] : NULL;
}
// clang-format on

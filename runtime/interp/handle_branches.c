// Branches and switches. Each backward jump polls, so that no loop can hold off a safepoint.
#include "interp/fusion.h"

static SLOW_PATH void stop_at_safepoint(HANDLER_PARAMETERS) {
    frame_stop(pc, frame, thread);
    safepoint_block(thread);
}

// Each pc is computed from the last, and each jump adds a load to that chain, which would set the pace of a short loop.
// So the frame remembers where it last jumped back to. Going on from that copy breaks the chain: the processor
// predicts that the two are equal, and starts the next round without waiting for this one.
ALWAYS_INLINE void jump(HANDLER_PARAMETERS, int32_t bytes) {
    pc = (const struct insn *)((const char *)pc + bytes);
    if (bytes > 0)
        return dispatch(UNHELD_ARGUMENTS);
    if (safepoint_pending(thread))
        return stop_at_safepoint(UNHELD_ARGUMENTS);
    const struct insn *volatile *remembered = &frame->pc; // volatile, or the compiler uses pc for it
    if (G_UNLIKELY(*remembered != pc))
        *remembered = pc;
    dispatch(*remembered, slots, frame, thread, no_result());
}

void op_goto(HANDLER_PARAMETERS) {
    jump(HANDLER_ARGUMENTS, pc->jump);
}

#define CASE_HANDLER(index)                                    \
    static void op_case_##index(HANDLER_PARAMETERS) {          \
        jump(HANDLER_ARGUMENTS, pc->table->cases[index].jump); \
    }
#define CASE_NAME(index) op_case_##index,
#define FIRST_CASES(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

FIRST_CASES(CASE_HANDLER)

// Were the next pc computed from the key, all that follows would have to wait for the key. A handler for each index
// lets the processor predict the case and run ahead.
ALWAYS_INLINE void jump_to_case(HANDLER_PARAMETERS, uint32_t index) {
    static handler *const handlers[] = {FIRST_CASES(CASE_NAME)};
    if (index < G_N_ELEMENTS(handlers))
        return handlers[index](UNHELD_ARGUMENTS);
    jump(HANDLER_ARGUMENTS, pc->table->cases[index].jump);
}

ALWAYS_INLINE void switch_by_table(HANDLER_PARAMETERS, enum held held) {
    uint32_t index = (uint32_t)OPERAND_B(T_INT).i - (uint32_t)pc->table->cases[0].key;
    if (index < (uint32_t)pc->table->count)
        return jump_to_case(HANDLER_ARGUMENTS, index);
    jump(HANDLER_ARGUMENTS, pc->jump);
}

ALWAYS_INLINE void switch_by_lookup(HANDLER_PARAMETERS, enum held held) {
    const struct switch_table *table = pc->table;
    int32_t key = OPERAND_B(T_INT).i;
    uint32_t low = 0;
    for (uint32_t count = table->count; count > 1; count -= count / 2)
        low += table->cases[low + count / 2].key <= key ? count / 2 : 0;
    if (table->count > 0 && table->cases[low].key == key)
        return jump_to_case(HANDLER_ARGUMENTS, low);
    jump(HANDLER_ARGUMENTS, pc->jump);
}

FUSING_SET_B(op_table_switch, T_INT, switch_by_table)
HANDLER_SET(op_lookup_switch, switch_by_lookup)

handler *const *switch_handlers(enum opcode opcode) {
    return opcode == OP_TABLESWITCH ? op_table_switch : op_lookup_switch;
}

ALWAYS_INLINE int32_t incremented(const struct insn *pc, union slot *slots) {
    return (slots[pc->b] = slot_int(slots[pc->b].bits + (int16_t)pc->d)).i;
}

// After the test come the macro that makes the set, and the types that it takes.
#define BRANCH(name, test, SET, ...)                                                     \
    ALWAYS_INLINE void branch_##name(HANDLER_PARAMETERS, G_GNUC_UNUSED enum held held) { \
        if (test)                                                                        \
            return jump(HANDLER_ARGUMENTS, pc->jump);                                    \
        dispatch_next(HANDLER_ARGUMENTS);                                                \
    }                                                                                    \
    SET(name, ##__VA_ARGS__, branch_##name)

// "Greater" is "not less or equal", which is true of NaN.
#define BRANCHES(name, x, y, ...)                 \
    BRANCH(name##_eq, (x) == (y), __VA_ARGS__)    \
    BRANCH(name##_ne, (x) != (y), __VA_ARGS__)    \
    BRANCH(name##_lt, (x) < (y), __VA_ARGS__)     \
    BRANCH(name##_ge, !((x) < (y)), __VA_ARGS__)  \
    BRANCH(name##_gt, !((x) <= (y)), __VA_ARGS__) \
    BRANCH(name##_le, (x) <= (y), __VA_ARGS__)    \
    static handler *const *const name[] = {name##_eq, name##_ne, name##_lt, name##_ge, name##_gt, name##_le};

BRANCHES(if_int, OPERAND_B(T_INT).i, OPERAND_C(T_INT).i, FUSING_SET, T_INT, T_INT)
BRANCHES(if_int_constant, OPERAND_B(T_INT).i, pc->constant.i, FUSING_SET_B, T_INT)
BRANCHES(if_long, OPERAND_B(T_LONG).l, OPERAND_C(T_LONG).l, HANDLER_SET)
BRANCHES(if_long_constant, OPERAND_B(T_LONG).l, pc->constant.l, HANDLER_SET)
BRANCHES(if_float, OPERAND_B(T_FLOAT).f, OPERAND_C(T_FLOAT).f, HANDLER_SET)
BRANCHES(if_float_constant, OPERAND_B(T_FLOAT).f, pc->constant.f, HANDLER_SET)
BRANCHES(if_float_reversed, OPERAND_C(T_FLOAT).f, OPERAND_B(T_FLOAT).f, HANDLER_SET)
BRANCHES(if_float_reversed_constant, pc->constant.f, OPERAND_B(T_FLOAT).f, HANDLER_SET)
BRANCHES(if_double, OPERAND_B(T_DOUBLE).d, OPERAND_C(T_DOUBLE).d, HANDLER_SET)
BRANCHES(if_double_constant, OPERAND_B(T_DOUBLE).d, pc->constant.d, FUSING_SET_B, T_DOUBLE)
BRANCHES(if_double_reversed, OPERAND_C(T_DOUBLE).d, OPERAND_B(T_DOUBLE).d, HANDLER_SET)
BRANCHES(if_double_reversed_constant, pc->constant.d, OPERAND_B(T_DOUBLE).d, FUSING_SET_B, T_DOUBLE)
BRANCHES(if_incremented, incremented(pc, slots), slots[pc->c].i, HANDLER_SET)
BRANCHES(if_incremented_constant, incremented(pc, slots), pc->constant.i, HANDLER_SET)

// The only constant reference is null.
BRANCH(if_same, OPERAND_B(T_OBJECT).object == OPERAND_C(T_OBJECT).object, FUSING_SET, T_OBJECT, T_OBJECT)
BRANCH(if_not_same, OPERAND_B(T_OBJECT).object != OPERAND_C(T_OBJECT).object, FUSING_SET, T_OBJECT, T_OBJECT)
BRANCH(if_is_null, !OPERAND_B(T_OBJECT).object, FUSING_SET_B, T_OBJECT)
BRANCH(if_not_null, OPERAND_B(T_OBJECT).object, FUSING_SET_B, T_OBJECT)
static handler *const *const if_reference[] = {if_same, if_not_same};
static handler *const *const if_null[] = {if_is_null, if_not_null};

ALWAYS_INLINE void branch_on_length(HANDLER_PARAMETERS, enum held held, enum condition condition) {
    oop array = OPERAND_C(T_OBJECT).object;
    if (G_UNLIKELY(!array))
        return throw_null_pointer(UNHELD_ARGUMENTS);
    int32_t length = *(const int32_t *)object_field(array, pc->index);
    int32_t index = OPERAND_B(T_INT).i;
    bool holds = condition >= IF_GT ? index > length : index < length;
    if (holds == (condition == IF_LT || condition == IF_GT))
        return jump(HANDLER_ARGUMENTS, pc->jump);
    dispatch_next(HANDLER_ARGUMENTS);
}

FUSING_SET(if_below_length, T_INT, T_OBJECT, branch_on_length, IF_LT)
FUSING_SET(if_not_below_length, T_INT, T_OBJECT, branch_on_length, IF_GE)
FUSING_SET(if_above_length, T_INT, T_OBJECT, branch_on_length, IF_GT)
FUSING_SET(if_not_above_length, T_INT, T_OBJECT, branch_on_length, IF_LE)
static handler *const *const if_length[] = {
    [IF_LT] = if_below_length, if_not_below_length, if_above_length, if_not_above_length};

void op_next_element(HANDLER_PARAMETERS) {
    union slot index = slots[pc->b] = slot_int(slots[pc->b].bits + pc->constant.bits);
    branch_on_length(pc + 1, slots, frame, thread, last_result_of(index), HELD_B, IF_LT);
}

handler *const *branch_handlers(enum comparison comparison, enum condition condition, bool with_constant) {
    static handler *const *const *const families[][2] = {
        [COMPARE_INT] = {if_int, if_int_constant},
        [COMPARE_LONG] = {if_long, if_long_constant},
        [COMPARE_FLOAT] = {if_float, if_float_constant},
        [COMPARE_FLOAT_REVERSED] = {if_float_reversed, if_float_reversed_constant},
        [COMPARE_DOUBLE_REVERSED] = {if_double_reversed, if_double_reversed_constant},
        [COMPARE_DOUBLE] = {if_double, if_double_constant},
        [COMPARE_REFERENCE] = {if_reference, if_null},
        [COMPARE_INCREMENTED] = {if_incremented, if_incremented_constant},
        [COMPARE_LENGTH] = {if_length},
    };
    return families[comparison][with_constant][condition];
}

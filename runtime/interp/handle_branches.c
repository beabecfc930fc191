// Branches and switches. Each jump polls, so that no loop can hold off a safepoint.
#include "interp/handlers.h"

static SLOW_PATH void stop_at_safepoint(HANDLER_PARAMETERS) {
    frame_stop(HANDLER_ARGUMENTS);
    safepoint_block(thread);
}

ALWAYS_INLINE void jump(HANDLER_PARAMETERS, int32_t bytes) {
    pc = (const struct insn *)((const char *)pc + bytes);
    if (safepoint_pending(thread))
        return stop_at_safepoint(HANDLER_ARGUMENTS);
    dispatch(HANDLER_ARGUMENTS);
}

void op_goto(HANDLER_PARAMETERS) {
    jump(HANDLER_ARGUMENTS, pc->jump);
}

void op_table_switch(HANDLER_PARAMETERS) {
    const struct switch_table *table = pc->table;
    uint32_t index = (uint32_t)slots[pc->b].i - (uint32_t)table->cases[0].key;
    jump(HANDLER_ARGUMENTS, index < (uint32_t)table->count ? table->cases[index].jump : pc->jump);
}

void op_lookup_switch(HANDLER_PARAMETERS) {
    const struct switch_table *table = pc->table;
    int32_t key = slots[pc->b].i;
    int32_t low = 0;
    for (int32_t count = table->count; count > 1; count -= count / 2)
        low += table->cases[low + count / 2].key <= key ? count / 2 : 0;
    jump(HANDLER_ARGUMENTS, table->count > 0 && table->cases[low].key == key ? table->cases[low].jump : pc->jump);
}

ALWAYS_INLINE int32_t incremented(const struct insn *pc, union slot *slots) {
    return (slots[pc->b] = slot_int(slots[pc->b].bits + (int16_t)pc->d)).i;
}

#define BRANCH(name, test)                            \
    static void name(HANDLER_PARAMETERS) {            \
        if (test)                                     \
            return jump(HANDLER_ARGUMENTS, pc->jump); \
        dispatch_next(HANDLER_ARGUMENTS);             \
    }

// "Greater" is "not less or equal", which is true of NaN.
#define BRANCHES(name, x, y)         \
    BRANCH(name##_eq, (x) == (y))    \
    BRANCH(name##_ne, (x) != (y))    \
    BRANCH(name##_lt, (x) < (y))     \
    BRANCH(name##_ge, !((x) < (y)))  \
    BRANCH(name##_gt, !((x) <= (y))) \
    BRANCH(name##_le, (x) <= (y))    \
    static handler *const name[] = {name##_eq, name##_ne, name##_lt, name##_ge, name##_gt, name##_le};

BRANCHES(if_int, slots[pc->b].i, slots[pc->c].i)
BRANCHES(if_int_constant, slots[pc->b].i, pc->constant.i)
BRANCHES(if_long, slots[pc->b].l, slots[pc->c].l)
BRANCHES(if_long_constant, slots[pc->b].l, pc->constant.l)
BRANCHES(if_float, slots[pc->b].f, slots[pc->c].f)
BRANCHES(if_double, slots[pc->b].d, slots[pc->c].d)
BRANCHES(if_double_constant, slots[pc->b].d, pc->constant.d)
BRANCHES(if_float_constant, slots[pc->b].f, pc->constant.f)
BRANCHES(if_incremented, incremented(pc, slots), slots[pc->c].i)
BRANCHES(if_incremented_constant, incremented(pc, slots), pc->constant.i)

ALWAYS_INLINE void branch_on_length(HANDLER_PARAMETERS, int32_t value, enum condition condition) {
    oop array = slots[pc->c].object;
    if (G_UNLIKELY(!array))
        return throw_null_pointer(HANDLER_ARGUMENTS);
    int32_t length = *(const int32_t *)object_field(array, pc->index);
    if (condition == IF_LT ? value < length : value >= length)
        return jump(HANDLER_ARGUMENTS, pc->jump);
    dispatch_next(HANDLER_ARGUMENTS);
}

static void if_below_length(HANDLER_PARAMETERS) {
    branch_on_length(HANDLER_ARGUMENTS, slots[pc->b].i, IF_LT);
}

static void if_not_below_length(HANDLER_PARAMETERS) {
    branch_on_length(HANDLER_ARGUMENTS, slots[pc->b].i, IF_GE);
}

void op_next_element(HANDLER_PARAMETERS) {
    union slot index = slots[pc->b] = slot_int(slots[pc->b].bits + pc->constant.bits);
    branch_on_length(pc + 1, slots, frame, thread, index.i, IF_LT);
}

handler *branch_handler(enum comparison comparison, enum condition condition, bool with_constant) {
    static handler *const *const families[][2] = {
        [COMPARE_INT] = {if_int, if_int_constant},
        [COMPARE_LONG] = {if_long, if_long_constant},
        [COMPARE_FLOAT] = {if_float, if_float_constant},
        [COMPARE_DOUBLE] = {if_double, if_double_constant},
        [COMPARE_INCREMENTED] = {if_incremented, if_incremented_constant},
    };
    if (comparison == COMPARE_LENGTH)
        return condition == IF_LT ? if_below_length : if_not_below_length;
    return families[comparison][with_constant][condition];
}

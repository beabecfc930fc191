// Small core methods whose work a call does itself, on its folded arguments. Exact code calls them as any other.
#include "alloc/strings.h"
#include "interp/handlers.h"

#include <math.h>

// `result` is an expression in the first slots of the arguments: x, y and z.
#define INTRINSIC(name, result)                                                                    \
    static void op_##name(HANDLER_PARAMETERS) {                                                    \
        G_GNUC_UNUSED const union slot *x = &slots[pc->c], *y = &slots[pc->d], *z = &slots[pc->e]; \
        dispatch_result(HANDLER_ARGUMENTS, result);                                                \
    }

INTRINSIC(min_int, slot_int(MIN(x->i, y->i)))
INTRINSIC(max_int, slot_int(MAX(x->i, y->i)))
INTRINSIC(abs_int, slot_int(x->i < 0 ? -x->bits : x->bits))
INTRINSIC(min_long, slot_long(MIN(x->l, z->l)))
INTRINSIC(max_long, slot_long(MAX(x->l, z->l)))
INTRINSIC(abs_long, slot_long(x->l < 0 ? -x->bits : x->bits))
INTRINSIC(abs_double, slot_double(fabs(x->d)))
INTRINSIC(sqrt, slot_double(sqrt(x->d)))
INTRINSIC(same_bits, *x)
INTRINSIC(bit_count_int, slot_int(__builtin_popcount(x->i)))
INTRINSIC(bit_count_long, slot_int(__builtin_popcountll(x->l)))
INTRINSIC(leading_zeros_int, slot_int(x->i ? __builtin_clz(x->i) : 32))
INTRINSIC(leading_zeros_long, slot_int(x->l ? __builtin_clzll(x->l) : 64))
INTRINSIC(trailing_zeros_int, slot_int(x->i ? __builtin_ctz(x->i) : 32))
INTRINSIC(trailing_zeros_long, slot_int(x->l ? __builtin_ctzll(x->l) : 64))

static void op_string_length(HANDLER_PARAMETERS) {
    oop string = slots[pc->c].object;
    if (G_UNLIKELY(!string))
        return call_slowly(UNHELD_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_int(string_length(string)));
}

static void op_string_char_at(HANDLER_PARAMETERS) {
    oop string = slots[pc->c].object;
    int32_t index = slots[pc->d].i;
    if (G_UNLIKELY(!string || (uint32_t)index >= (uint32_t)string_length(string)))
        return call_slowly(UNHELD_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_int(string_char_at(string, index)));
}

static void op_get_class(HANDLER_PARAMETERS) {
    oop object = slots[pc->c].object;
    if (G_UNLIKELY(!object))
        return call_slowly(UNHELD_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slot_object(klass_mirror(object_klass(object))));
}

static void op_require_non_null(HANDLER_PARAMETERS) {
    if (G_UNLIKELY(!slots[pc->c].object))
        return call_slowly(UNHELD_ARGUMENTS);
    dispatch_result(HANDLER_ARGUMENTS, slots[pc->c]);
}

// None of these can be overridden.
static const struct intrinsic {
    const char *class_name, *name, *descriptor;
    handler *run;
} INTRINSICS[] = {
    {"java/lang/Math", "min", "(II)I", op_min_int},
    {"java/lang/Math", "max", "(II)I", op_max_int},
    {"java/lang/Math", "abs", "(I)I", op_abs_int},
    {"java/lang/Math", "min", "(JJ)J", op_min_long},
    {"java/lang/Math", "max", "(JJ)J", op_max_long},
    {"java/lang/Math", "abs", "(J)J", op_abs_long},
    {"java/lang/Math", "abs", "(D)D", op_abs_double},
    {"java/lang/Math", "sqrt", "(D)D", op_sqrt},
    {"java/lang/Float", "floatToRawIntBits", "(F)I", op_same_bits},
    {"java/lang/Float", "intBitsToFloat", "(I)F", op_same_bits},
    {"java/lang/Double", "doubleToRawLongBits", "(D)J", op_same_bits},
    {"java/lang/Double", "longBitsToDouble", "(J)D", op_same_bits},
    {"java/lang/Integer", "bitCount", "(I)I", op_bit_count_int},
    {"java/lang/Integer", "numberOfLeadingZeros", "(I)I", op_leading_zeros_int},
    {"java/lang/Integer", "numberOfTrailingZeros", "(I)I", op_trailing_zeros_int},
    {"java/lang/Long", "bitCount", "(J)I", op_bit_count_long},
    {"java/lang/Long", "numberOfLeadingZeros", "(J)I", op_leading_zeros_long},
    {"java/lang/Long", "numberOfTrailingZeros", "(J)I", op_trailing_zeros_long},
    {"java/lang/String", "length", "()I", op_string_length},
    {"java/lang/String", "charAt", "(I)C", op_string_char_at},
    {"java/lang/Object", "getClass", "()Ljava/lang/Class;", op_get_class},
    {"java/util/Objects", "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;", op_require_non_null},
};

handler *intrinsic_handler(const struct java_method *method) {
    if (method->holder->origin != CLASS_CORE)
        return NULL;
    for (const struct intrinsic *row = INTRINSICS; row < INTRINSICS + G_N_ELEMENTS(INTRINSICS); row++)
        if (g_str_equal(row->name, method->info->name) && g_str_equal(row->descriptor, method->info->descriptor) &&
            g_str_equal(row->class_name, method->holder->file->name))
            return row->run;
    return NULL;
}

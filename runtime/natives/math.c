// java.lang.Math, which is the C library's, and the bits of floating-point numbers.
#include "natives/table.h"

#include <math.h>

#define OF_ONE(function)                              \
    NATIVE(native_##function) {                       \
        return slot_double(function(arguments[0].d)); \
    }
#define OF_TWO(function)                                              \
    NATIVE(native_##function) {                                       \
        return slot_double(function(arguments[0].d, arguments[2].d)); \
    }

OF_ONE(sin)
OF_ONE(cos)
OF_ONE(tan)
OF_ONE(asin)
OF_ONE(acos)
OF_ONE(atan)
OF_ONE(sinh)
OF_ONE(cosh)
OF_ONE(tanh)
OF_ONE(exp)
OF_ONE(expm1)
OF_ONE(log)
OF_ONE(log10)
OF_ONE(log1p)
OF_ONE(sqrt)
OF_ONE(floor)
OF_ONE(ceil)
OF_ONE(rint)
OF_TWO(atan2)
OF_TWO(hypot)
OF_TWO(pow)
OF_TWO(remainder)

// glibc's cbrt misses even exact roots, such as that of 27.
NATIVE(native_cbrt) {
    return slot_double((double)cbrtl(arguments[0].d));
}

NATIVE(same_bits) {
    return arguments[0];
}

const struct native MATH_NATIVES[] = {
    {"java/lang/Math", "sin", native_sin},
    {"java/lang/Math", "cos", native_cos},
    {"java/lang/Math", "tan", native_tan},
    {"java/lang/Math", "asin", native_asin},
    {"java/lang/Math", "acos", native_acos},
    {"java/lang/Math", "atan", native_atan},
    {"java/lang/Math", "sinh", native_sinh},
    {"java/lang/Math", "cosh", native_cosh},
    {"java/lang/Math", "tanh", native_tanh},
    {"java/lang/Math", "exp", native_exp},
    {"java/lang/Math", "expm1", native_expm1},
    {"java/lang/Math", "log", native_log},
    {"java/lang/Math", "log10", native_log10},
    {"java/lang/Math", "log1p", native_log1p},
    {"java/lang/Math", "sqrt", native_sqrt},
    {"java/lang/Math", "cbrt", native_cbrt},
    {"java/lang/Math", "floor", native_floor},
    {"java/lang/Math", "ceil", native_ceil},
    {"java/lang/Math", "rint", native_rint},
    {"java/lang/Math", "atan2", native_atan2},
    {"java/lang/Math", "hypot", native_hypot},
    {"java/lang/Math", "pow0", native_pow},
    {"java/lang/Math", "IEEEremainder", native_remainder},
    {"java/lang/Float", "floatToRawIntBits", same_bits},
    {"java/lang/Float", "intBitsToFloat", same_bits},
    {"java/lang/Double", "doubleToRawLongBits", same_bits},
    {"java/lang/Double", "longBitsToDouble", same_bits},
    {0},
};

#include "base/error.h"

GQuark oopscope_error_quark(void) {
    return g_quark_from_static_string("oopscope-error");
}

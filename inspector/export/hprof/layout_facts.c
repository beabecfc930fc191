// HPROF does not say how wide a reference is, so analysers work it out. Eclipse MAT goes by the addresses of arrays.
// VisualVM (ObjectSizeSettings) subtracts two field offsets that the JDK keeps in constants, or else looks for a system
// property. These and Unsafe's constants depend on the VM's options alone, so a redacted dump keeps them.
#include "export/hprof/dump.h"

bool static_is_layout_fact(const Dump *dump, const Field *field) {
    static const char *const facts[][2] = {
        {"java.lang.Class$Atomic", "*Offset"},   {"java.util.concurrent.FutureTask", "*Offset"},
        {"sun.misc.Unsafe", "ARRAY_*"},          {"sun.misc.Unsafe", "ADDRESS_SIZE"},
        {"jdk.internal.misc.Unsafe", "ARRAY_*"}, {"jdk.internal.misc.Unsafe", "ADDRESS_SIZE"},
    };
    if (!field_is_static(field) || !(field->access & ACCESS_FINAL_FIELD))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (g_str_equal(facts[i][0], field->holder->name) && g_pattern_match_simple(facts[i][1], field->name))
            return !class_loader(dump, field->holder);
    return false;
}

#include "backends/hotspot/jdk_traits.h"

#include <string.h>

unsigned jdk_of_hotspot_major(unsigned major, bool exports_class_lists) {
    return major == 25 && !exports_class_lists ? 8 : major;
}

// "25.472-b08" is 1.8.0_472, and "17.0.15+6-Debian" is 17.0.15.
char *java_version_of_release(unsigned major, const char *release) {
    if (major == 8 && g_str_has_prefix(release, "25."))
        return g_strdup_printf("1.8.0_%.*s", (int)strcspn(release + 3, "-"), release + 3);
    return g_strndup(release, strcspn(release, "+"));
}

MarkFormat mark_format_of_jdk(unsigned major, bool compact_headers) {
    return (MarkFormat){
        .hash_shift = major >= 24 ? 11 : 8,
        .has_bias = major <= 17,
        .has_self_forwarding = major >= 24,
        .holds_klass = compact_headers,
        .lock_stack = major >= 23,
        .monitor_table = compact_headers || major >= 27,
    };
}

unsigned unsigned5_excluded_of_jdk(unsigned major) {
    return major >= 20;
}

uint64_t tlab_least_reserve(const Dialect *dialect) {
    if (dialect->major <= 11) // an empty int[]
        return align_up(header_bytes(dialect->header) + 4, dialect->alignment);
    uint64_t smallest_object = align_up(header_bytes(dialect->header), dialect->alignment);
    return smallest_object > dialect->alignment ? smallest_object : 0;
}

bool g1_archive_is_unmarked(const Dialect *dialect, bool closed) {
    return closed || dialect->major < 16;
}

bool has_filler_classes(const Dialect *dialect) {
    return dialect->major >= 19 || dialect->is_oopvm;
}

const char *flag_type_name(unsigned type) {
    static const char *const names[] = {"bool",     "int",    "uint",   "intx",  "uintx",
                                        "uint64_t", "size_t", "double", "ccstr", "ccstrlist"};
    return type < G_N_ELEMENTS(names) ? names[type] : "";
}

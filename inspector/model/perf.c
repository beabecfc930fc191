#include "model/perf.h"

#include "target/hsperfdata.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// PerfDataPrologue and PerfDataEntry (runtime/perfMemory.hpp) in version 2, which every JDK since 5 writes.
typedef struct {
    uint8_t magic[4];
    uint8_t byte_order, major, minor, accessible;
    uint32_t used, overflow;
    uint64_t modified;
    uint32_t first_entry, entry_count;
} Prologue;

typedef struct {
    uint32_t length, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    uint32_t value_offset;
} Entry;

enum { MAX_PERF_BYTES = 2 * 1024 * 1024 }; // the largest -XX:PerfDataMemorySize

void perf_free(PerfData *perf) {
    g_array_unref(perf->counters);
    g_free(perf->bytes);
    g_free(perf);
}

// Takes the bytes, which have a NUL after them. It stops at an entry that the VM has not finished.
static PerfData *perf_parse(char *bytes, size_t size, Address base, GError **error) {
    g_autoptr(PerfData) perf = g_new(PerfData, 1);
    *perf = (PerfData){g_array_new(FALSE, FALSE, sizeof(PerfCounter)), bytes};
    Prologue prologue = {0};
    memcpy(&prologue, bytes, MIN(size, sizeof prologue));
    if (memcmp(prologue.magic, "\xca\xfe\xc0\xc0", sizeof prologue.magic) != 0 || prologue.major != 2)
        return fail_null(error, ERROR_UNSUPPORTED, "the performance counters are in an unknown format");
    Entry entry;
    for (size_t at = prologue.first_entry; perf->counters->len < prologue.entry_count && at + sizeof entry <= size;
         at += entry.length) {
        memcpy(&entry, bytes + at, sizeof entry);
        size_t value_bytes = entry.vector_length ?: sizeof(int64_t);
        if (entry.length < sizeof entry || at + entry.length > size || entry.name_offset >= entry.length ||
            entry.value_offset + value_bytes > entry.length)
            break;
        char *value = bytes + at + entry.value_offset;
        PerfCounter counter = {bytes + at + entry.name_offset, .address = base + (value - bytes), .units = entry.units};
        if (entry.vector_length)
            counter.text = value;
        else
            memcpy(&counter.number, value, sizeof counter.number);
        g_array_append_val(perf->counters, counter);
    }
    return g_steal_pointer(&perf);
}

PerfData *perf_read_block(Target *target, Address base, GError **error) {
    Prologue prologue;
    if (target_read(target, base, &prologue, sizeof prologue) && prologue.used <= MAX_PERF_BYTES) {
        g_autofree char *bytes = g_malloc0(prologue.used + 1);
        if (target_read(target, base, bytes, prologue.used))
            return perf_parse(g_steal_pointer(&bytes), prologue.used, base, error);
    }
    return fail_null(
        error, ERROR_FAILED, "the performance counters of %s cannot be read%s", target->name,
        target->pid
            ? ""
            : ": they lie in a shared file, which a core holds only if bit 3 of the process's coredump_filter was set");
}

PerfData *perf_read_file(Target *target, GError **error) {
    int file = hsperfdata_open(target);
    struct stat status;
    if (file < 0)
        return fail_null(error, ERROR_UNSUPPORTED, "%s has no hsperfdata file that you may read", target->name);
    size_t capacity = fstat(file, &status) == 0 ? MIN(status.st_size, MAX_PERF_BYTES) : 0;
    char *bytes = g_malloc0(capacity + 1);
    ssize_t size = pread(file, bytes, capacity, 0);
    close(file);
    return perf_parse(bytes, MAX(size, 0), 0, error);
}

const PerfCounter *perf_find(const PerfData *perf, const char *name) {
    for (guint i = 0; i < perf->counters->len; i++)
        if (g_str_equal(g_array_index(perf->counters, PerfCounter, i).name, name))
            return &g_array_index(perf->counters, PerfCounter, i);
    return NULL;
}

int64_t perf_number(const PerfData *perf, const char *name_format, ...) {
    va_list arguments;
    va_start(arguments, name_format);
    g_autofree char *name = g_strdup_vprintf(name_format, arguments);
    va_end(arguments);
    const PerfCounter *counter = perf_find(perf, name);
    return counter && !counter->text ? counter->number : -1;
}

char *perf_text(const PerfData *perf, const char *name) {
    const PerfCounter *counter = perf_find(perf, name);
    return counter && counter->text ? g_utf8_make_valid(counter->text, -1) : NULL;
}

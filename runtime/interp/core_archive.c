// Finds a class in the archive that runtime/lib builds.
#include "interp/internal.h"

#include <stdlib.h>

// Offsets count from the start of the archive.
struct archive_entry {
    uint32_t name, data, size;
};

extern const struct archive {
    uint32_t count;
    struct archive_entry entries[]; // sorted by name
} core_archive;

static const char *archive_at(uint32_t offset) {
    return (const char *)&core_archive + offset;
}

static int compare_name(const void *name, const void *entry) {
    return strcmp(name, archive_at(((const struct archive_entry *)entry)->name));
}

GBytes *core_class_read(const char *name) {
    const struct archive_entry *entry =
        bsearch(name, core_archive.entries, core_archive.count, sizeof *entry, compare_name);
    return entry ? g_bytes_new_static(archive_at(entry->data), entry->size) : NULL;
}

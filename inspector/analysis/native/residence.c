#include "analysis/native/residence.h"

#include "target/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static Residence pages_count(int pagemap, Span span) {
    enum { PRESENT = 63, SWAPPED = 62, BATCH = 8192 };
    uint64_t entries[BATCH];
    uint64_t page_bytes = getpagesize(); // only a live process has a page map, and it shares our kernel
    Residence counted = {0};
    for (uint64_t page = span.start / page_bytes; page < span.end / page_bytes; page += BATCH) {
        size_t wanted = MIN(span.end / page_bytes - page, BATCH) * sizeof *entries;
        ssize_t bytes = pread(pagemap, entries, wanted, (off_t)(page * sizeof *entries));
        for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *entries; i++) {
            counted.resident += (entries[i] >> PRESENT & 1) * page_bytes;
            counted.swapped += (entries[i] >> SWAPPED & 1) * page_bytes;
        }
    }
    return counted;
}

// The kernel's figures for the whole mapping bound the parts, since the page map also counts the shared page of zeros.
static void mapping_divide(Span span, Residence left, int pagemap, const GArray *areas, Residence *shares) {
    for (Address at = span.start; at < span.end && (left.resident || left.swapped);) {
        const Area *area = area_find(areas, at);
        Span part = {at, area ? MIN(area->span.end, span.end) : span.end};
        Residence counted = part.end == span.end ? left : pages_count(pagemap, part);
        counted = (Residence){MIN(counted.resident, left.resident), MIN(counted.swapped, left.swapped),
                              MIN(counted.resident, left.hugetlb)};
        Residence *share = &shares[area ? area - (const Area *)areas->data : areas->len];
        *share = (Residence){share->resident + counted.resident, share->swapped + counted.swapped,
                             share->hugetlb + counted.hugetlb};
        left = (Residence){left.resident - counted.resident, left.swapped - counted.swapped,
                           left.hugetlb - counted.hugetlb};
        at = part.end;
    }
}

// Reads a line such as "Rss:  12 kB", if it has that key.
static bool figure_parse(const char *line, const char *key, uint64_t *bytes) {
    bool matches = strncmp(line, key, strlen(key)) == 0;
    if (matches)
        *bytes = strtoull(line + strlen(key), NULL, 10) * 1024;
    return matches;
}

// How much a view of a file exceeds the largest figure of the earlier views at the same offset.
static uint64_t excess_over_views(GHashTable *largest, uint64_t offset, uint64_t bytes) {
    uint64_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(largest, GSIZE_TO_POINTER(offset)));
    g_hash_table_insert(largest, GSIZE_TO_POINTER(offset), GSIZE_TO_POINTER(MAX(before, bytes)));
    return bytes - MIN(before, bytes);
}

// Each mapping has its line as in /proc/PID/maps, and then its figures, of which "Swap:" is the last that matters here.
// Neither Rss nor Pss counts hugetlb pages. A heap file may be mapped three times: Pss counts each page once, but
// hugetlb and swapped pages have no such figure.
void residence_parse(const char *smaps, int pagemap, const char *heap_file, const GArray *areas, Residence *shares) {
    g_autoptr(GHashTable) hugetlb_views = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) swapped_views = g_hash_table_new(NULL, NULL);
    struct {
        Span span;
        bool is_view;
        uint64_t offset, small, shared_huge, private_huge, swapped;
    } mapping = {0};
    for (const char *line = smaps, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (!g_ascii_isupper(*line)) {
            char *rest = NULL;
            memset(&mapping, 0, sizeof mapping);
            mapping.span.start = strtoull(line, &rest, 16);
            mapping.span.end = strtoull(rest + 1, &rest, 16);
            mapping.is_view = heap_file && g_strstr_len(line, end - line, heap_file);
            mapping.offset = mapping.is_view ? strtoull(rest + strlen(" rw-s"), NULL, 16) : 0;
            continue;
        }
        figure_parse(line, mapping.is_view ? "Pss:" : "Rss:", &mapping.small);
        figure_parse(line, "Shared_Hugetlb:", &mapping.shared_huge);
        figure_parse(line, "Private_Hugetlb:", &mapping.private_huge);
        if (!figure_parse(line, "Swap:", &mapping.swapped))
            continue;
        if (mapping.is_view) {
            mapping.shared_huge = excess_over_views(hugetlb_views, mapping.offset, mapping.shared_huge);
            mapping.swapped = excess_over_views(swapped_views, mapping.offset, mapping.swapped);
        }
        uint64_t huge = mapping.shared_huge + mapping.private_huge;
        mapping_divide(mapping.span, (Residence){mapping.small + huge, mapping.swapped, huge}, pagemap, areas, shares);
    }
}

Residence *residence_read(pid_t pid, const char *heap_file, const GArray *areas, GError **error) {
    g_autofree char *smaps = procfs_read(pid, "smaps", NULL);
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", pid);
    int pagemap = smaps ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (pagemap < 0)
        return fail_null(error, ERROR_FAILED, "cannot read %s of process %d: %s", smaps ? "the page map" : "smaps", pid,
                         g_strerror(errno));
    Residence *shares = g_new0(Residence, areas->len + 1);
    residence_parse(smaps, pagemap, heap_file, areas, shares);
    close(pagemap);
    return shares;
}

#include "commands/memory/residence.h"

#include "target/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static Residence pages_count(int pagemap, Span span) {
    enum { PRESENT = 63, SWAPPED = 62, BATCH = 8192 };
    uint64_t entries[BATCH];
    Residence counted = {0};
    for (uint64_t page = span.start / PAGE_BYTES; page < span.end / PAGE_BYTES; page += BATCH) {
        size_t wanted = MIN(span.end / PAGE_BYTES - page, BATCH) * sizeof *entries;
        ssize_t bytes = pread(pagemap, entries, wanted, (off_t)(page * sizeof *entries));
        for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *entries; i++) {
            counted.resident += (entries[i] >> PRESENT & 1) * PAGE_BYTES;
            counted.swapped += (entries[i] >> SWAPPED & 1) * PAGE_BYTES;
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
        counted = (Residence){MIN(counted.resident, left.resident), MIN(counted.swapped, left.swapped)};
        Residence *share = &shares[area ? area - (const Area *)areas->data : areas->len];
        *share = (Residence){share->resident + counted.resident, share->swapped + counted.swapped};
        left = (Residence){left.resident - counted.resident, left.swapped - counted.swapped};
        at = part.end;
    }
}

// Each mapping has its line as in /proc/PID/maps, and then lines such as "Rss:  12 kB", of which "Swap:" is the last
// that matters here.
void residence_parse(const char *smaps, int pagemap, const GArray *areas, Residence *shares) {
    Span span = {0};
    Residence whole = {0};
    const char *resident_key = "Rss:";
    for (const char *line = smaps, *end; (end = strchr(line, '\n')); line = end + 1) {
        char *rest = NULL;
        if (!g_ascii_isupper(*line)) {
            span.start = strtoull(line, &rest, 16);
            span.end = strtoull(rest + 1, NULL, 16);
            // ZGC may map its heap three times, and the proportional figure counts each page once.
            resident_key = g_strstr_len(line, end - line, "java_heap") ? "Pss:" : "Rss:";
        } else if (strncmp(line, resident_key, strlen(resident_key)) == 0) {
            whole.resident = strtoull(line + strlen(resident_key), NULL, 10) * 1024;
        } else if (strncmp(line, "Swap:", strlen("Swap:")) == 0) {
            whole.swapped = strtoull(line + strlen("Swap:"), NULL, 10) * 1024;
            mapping_divide(span, whole, pagemap, areas, shares);
        }
    }
}

Residence *residence_read(pid_t pid, const GArray *areas, GError **error) {
    g_autofree char *smaps = procfs_read(pid, "smaps", NULL);
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", pid);
    int pagemap = smaps ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (pagemap < 0) {
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot read %s of process %d: %s",
                    smaps ? "the page map" : "smaps", pid, g_strerror(errno));
        return NULL;
    }
    Residence *shares = g_new0(Residence, areas->len + 1);
    residence_parse(smaps, pagemap, areas, shares);
    close(pagemap);
    return shares;
}

#include "heap/verify/starts.h"

#include <sys/mman.h>

enum { BYTES_PER_WORD = 64 * WORD_BYTES, OPEN_WORDS = 64, LOG_ENTRIES = 16 * 1024 };

// One word of the bitmap. Its index counts from address 0.
typedef struct {
    uint64_t index, bits;
} Entry;

// A share may yet be discarded, so it logs its words. The walk steps through a few places at once, whose words stay
// open.
typedef struct {
    Entry open[OPEN_WORDS];
    GPtrArray *logs; // each of LOG_ENTRIES
    Entry *next, *end;
} Share;

static void *share_new(void *data G_GNUC_UNUSED) {
    Share *share = g_new0(Share, 1);
    share->logs = g_ptr_array_new_with_free_func(g_free);
    return share;
}

static void share_free(void *share) {
    g_ptr_array_unref(((Share *)share)->logs);
    g_free(share);
}

static bool share_visit(void *data, const HeapObject *objects, size_t count, void *unused G_GNUC_UNUSED) {
    Share *share = data;
    while (count > 0) {
        if (share->next == share->end) {
            if (!(share->next = g_try_new(Entry, LOG_ENTRIES)))
                return false;
            g_ptr_array_add(share->logs, share->next);
            share->end = share->next + LOG_ENTRIES;
        }
        size_t part = MIN(count, (size_t)(share->end - share->next));
        Entry *next = share->next;
        for (size_t i = 0; i < part; i++) {
            uint64_t index = objects[i].address / BYTES_PER_WORD;
            Entry *open = &share->open[index * 0x9e3779b97f4a7c15 >> 58];
            if (G_UNLIKELY(open->index != index)) {
                *next++ = *open;
                *open = (Entry){index, 0};
            }
            open->bits |= 1ULL << objects[i].address / WORD_BYTES % 64;
        }
        share->next = next;
        objects += part;
        count -= part;
    }
    return true;
}

typedef struct {
    Starts *starts;
    const Census *census;
} Merge;

static size_t bitmap_bytes(const Starts *starts) {
    return ((starts->heap.end - starts->heap.start) / BYTES_PER_WORD + 1) * sizeof(uint64_t);
}

static bool bitmap_map(Starts *starts, Span heap) {
    starts->heap = (Span){heap.start & -(Address)BYTES_PER_WORD, heap.end};
    void *words =
        mmap(NULL, bitmap_bytes(starts), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (words == MAP_FAILED)
        return false;
    madvise(words, bitmap_bytes(starts), MADV_HUGEPAGE); // references test its bits in no order
    starts->words = words;
    return true;
}

static void entries_merge(Starts *starts, const Entry *entry, const Entry *end) {
    for (; entry < end; entry++)
        if (entry->bits && span_contains(starts->heap, entry->index * BYTES_PER_WORD))
            starts->words[entry->index - starts->heap.start / BYTES_PER_WORD] |= entry->bits;
}

static bool share_merge(void *data, void *into) {
    const Share *share = data;
    const Merge *merge = into;
    if (!merge->starts->words && !bitmap_map(merge->starts, merge->census->layout->reserved))
        return false;
    for (guint i = 0; i < share->logs->len; i++) {
        const Entry *log = share->logs->pdata[i];
        entries_merge(merge->starts, log, i + 1 < share->logs->len ? log + LOG_ENTRIES : share->next);
    }
    entries_merge(merge->starts, share->open, share->open + OPEN_WORDS);
    return true;
}

bool starts_find(Vm *vm, Starts *starts, Census *census, GError **error) {
    static const Visitor visitor = {NULL, share_new, share_visit, share_merge, share_free, NULL};
    WalkOptions options = {ALL_SPACES, .visitor = &visitor, .data = &(Merge){starts, census}, .tolerant = true};
    if (!heap_walk(vm, &options, census, error))
        return false;
    return starts->words || bitmap_map(starts, census->layout->reserved) ||
           fail(error, ERROR_FAILED, "there is not enough memory for a map of the heap");
}

void starts_clear(Starts *starts) {
    if (starts->words)
        munmap(starts->words, bitmap_bytes(starts));
    *starts = (Starts){0};
}

Address starts_next(const Starts *starts, Span span) {
    for (Address at = span.start; at < span.end; at = (at | (BYTES_PER_WORD - 1)) + 1) {
        uint64_t rest = starts->words[(at - starts->heap.start) / BYTES_PER_WORD] >> at / WORD_BYTES % 64;
        if (rest)
            return MIN(at + (Address)__builtin_ctzll(rest) * WORD_BYTES, span.end);
    }
    return span.end;
}

#include "heap/heap_view.h"

enum {
    LARGEST_GRANULE = 2 << 20,
    MOST_SLOTS = 1 << 28,
    SALVAGED_AT_ONCE = 64 * 1024,
};

typedef struct {
    Span span;
    const uint8_t *bytes;
} Stretch;

// Full regions are joined with the next, since an object may reach over both.
static GArray *stretches_list(const HeapLayout *layout) {
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    ARRAY_FOREACH (const Region, region, layout->regions) {
        Stretch *last = stretches->len ? &g_array_index(stretches, Stretch, stretches->len - 1) : NULL;
        if (region->top == region->bottom)
            continue;
        if (last && last->span.end == region->bottom)
            last->span.end = region->top;
        else
            g_array_append_vals(stretches, &(Stretch){.span = {region->bottom, region->top}}, 1);
    }
    return stretches;
}

// Bytes that a damaged file lacks stay zero, which parses as no object. Returns their number.
static uint64_t stretch_copy(Target *target, Span span, uint8_t *into) {
    uint64_t lost = 0;
    for (Address at = span.start; at < span.end; at += SALVAGED_AT_ONCE) {
        size_t size = MIN(span.end - at, SALVAGED_AT_ONCE);
        lost += target_read(target, at, into + (at - span.start), size) ? 0 : size;
    }
    return lost;
}

static bool stretches_fetch(HeapView *view, Target *target, GArray *stretches, const char *scratch, GError **error) {
    Stretch *first = (Stretch *)stretches->data;
    uint64_t missing = 0;
    for (Stretch *stretch = first; stretch < first + stretches->len; stretch++) {
        stretch->bytes = target_view(target, stretch->span.start, stretch->span.end - stretch->span.start);
        missing += stretch->bytes ? 0 : stretch->span.end - stretch->span.start;
    }
    if (!bulk_resize(&view->copied, missing, scratch, error))
        return false;
    uint8_t *into = view->copied.data;
    for (Stretch *stretch = first; stretch < first + stretches->len; stretch++) {
        if (stretch->bytes)
            continue;
        view->lost_bytes += stretch_copy(target, stretch->span, into);
        stretch->bytes = into;
        into += stretch->span.end - stretch->span.start;
    }
    return true;
}

bool heap_view_init(HeapView *view, Target *target, const HeapLayout *layout, const char *scratch, GError **error) {
    g_autoptr(GArray) stretches = stretches_list(layout);
    if (stretches->len == 0)
        return true;
    const Stretch *first = (const Stretch *)stretches->data;
    const Stretch *last = first + stretches->len - 1;
    view->base = first->span.start;
    uint64_t starts = LARGEST_GRANULE;
    for (const Stretch *stretch = first; stretch <= last; stretch++)
        starts |= stretch->span.start - view->base;
    uint64_t granule_bytes = starts & -starts;
    uint64_t slots = (last->span.end - view->base - 1) / granule_bytes + 1;
    if (granule_bytes < WORD_BYTES || slots > MOST_SLOTS)
        return fail(error, ERROR_TORN, "the heap's regions lie where no collector would put them");
    size_t count = 0;
    for (const Stretch *stretch = first; stretch <= last; stretch++)
        count += (stretch->span.end - stretch->span.start - 1) / granule_bytes + 1;
    view->numbers = g_try_new0(uint32_t, slots);
    view->granules = g_try_new(Granule, count);
    if (!view->numbers || !view->granules)
        return fail(error, ERROR_FAILED, "there is not enough memory for a table of the heap's regions");
    if (!stretches_fetch(view, target, stretches, scratch, error))
        return false;
    view->shift = __builtin_ctzll(granule_bytes / WORD_BYTES);
    view->slots = slots;
    view->limit = count << view->shift;
    count = 0;
    for (const Stretch *stretch = first; stretch <= last; stretch++) {
        for (Address at = stretch->span.start; at < stretch->span.end; at += granule_bytes) {
            view->granules[count++] = (Granule){stretch->bytes + (at - stretch->span.start), at, stretch->span.end};
            view->numbers[(at - view->base) / granule_bytes] = count;
        }
    }
    return true;
}

void heap_view_clear(HeapView *view) {
    g_free(view->numbers);
    g_free(view->granules);
    bulk_clear(&view->copied);
}

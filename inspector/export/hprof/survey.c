// One quick pass over the headers, after which the size of the file and of each block is known.
#include "base/parallel.h"
#include "export/hprof/dump.h"

enum { STRIPE_WORDS = 1 << 20 }; // whole words of the bitmap, so that no two workers unmark in the same

typedef struct {
    GArray *blocks, *mirrors, *virtual_threads;
    uint64_t objects, bytes, largest_block, shortened_arrays;
} Stripe;

typedef struct {
    const Dump *dump;
    Stripe *stripes;
    size_t count;
    atomic_size_t next;
} Survey;

static void block_add(Stripe *stripe, Block block, uint64_t entry_bytes) {
    if (!entry_bytes)
        return;
    uint64_t bytes = entry_bytes + (block.first_element ? 0 : RECORD_HEADER_BYTES);
    g_array_append_val(stripe->blocks, block);
    stripe->bytes += bytes;
    stripe->largest_block = MAX(stripe->largest_block, bytes);
}

static void slices_add(Stripe *stripe, const Plan *plan, Position array, uint32_t length) {
    uint64_t kept = elements_kept(plan, length);
    uint64_t step = BLOCK_BYTES / plan->element_bytes;
    stripe->shortened_arrays += kept < length;
    for (uint64_t first = 0; first < kept; first += step) {
        uint64_t count = MIN(step, kept - first);
        block_add(stripe, (Block){array, 0, first, count},
                  count * plan->element_bytes + (first ? 0 : plan->fixed_bytes));
    }
}

// False for an object that has no entry in a block.
static bool special_note(const Dump *dump, Stripe *stripe, Form form, Position position) {
    Address address = view_address(&dump->heap->view, position);
    if (form == FORM_NONE)
        object_unmark(dump, position);
    else
        g_array_append_val(form == FORM_MIRROR ? stripe->mirrors : stripe->virtual_threads, address);
    return form == FORM_VIRTUAL_THREAD;
}

static void stripe_survey(const Dump *dump, Stripe *stripe, Position first, Position end) {
    FrozenHeap *heap = dump->heap;
    const HeapView view = heap->view;
    const Plan *plans = dump->plans;
    const unsigned length_offset = header_bytes(heap->header);
    uint64_t gathered = 0; // bytes, of the objects from `first` on
    uint64_t objects = 0;
    BitCursor cursor = bits_between(dump->marks.starts.data, first, end);
    for (Position position; bits_next(&cursor, &position);) {
        const uint8_t *bytes = view_bytes(&view, position);
        __builtin_prefetch(bytes + PREFETCH_BYTES);
        const Shape *shape = shape_of(heap, bytes);
        Form form = shape ? plans[shape->index].form : FORM_NONE;
        if (G_UNLIKELY(form < FORM_INSTANCE) && !special_note(dump, stripe, form, position))
            continue;
        const Plan *plan = &plans[shape->index];
        uint32_t length = load_u32(bytes + (plan->element_bytes ? length_offset : 0));
        uint64_t element_bytes = (uint64_t)length * plan->element_bytes;
        objects++;
        gathered += plan->fixed_bytes + element_bytes;
        if (G_LIKELY(gathered <= BLOCK_BYTES))
            continue;
        block_add(stripe, (Block){first, .end = position}, gathered - plan->fixed_bytes - element_bytes);
        bool is_long = element_bytes > BLOCK_BYTES;
        if (is_long)
            slices_add(stripe, plan, position, length);
        first = position + is_long;
        gathered = is_long ? 0 : plan->fixed_bytes + element_bytes;
    }
    block_add(stripe, (Block){first, .end = end}, gathered);
    stripe->objects = objects;
}

static void survey_work(void *data, unsigned worker G_GNUC_UNUSED) {
    Survey *survey = data;
    const Dump *dump = survey->dump;
    for (size_t i; (i = survey->next++) < survey->count;) {
        Stripe *stripe = &survey->stripes[i];
        stripe->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
        stripe->mirrors = g_array_new(FALSE, FALSE, sizeof(Address));
        stripe->virtual_threads = g_array_new(FALSE, FALSE, sizeof(Address));
        if (!progress_is_cancelled(dump->vm->progress))
            stripe_survey(dump, stripe, i * STRIPE_WORDS, MIN((i + 1) * STRIPE_WORDS, dump->heap->view.limit));
        dump->vm->progress->done++;
    }
}

static void array_absorb(GArray *all, GArray *more) {
    g_array_append_vals(all, more->data, more->len);
    g_array_unref(more);
}

bool objects_survey(Dump *dump, GError **error) {
    size_t count = (dump->heap->view.limit + STRIPE_WORDS - 1) / STRIPE_WORDS;
    g_autofree Stripe *stripes = g_new0(Stripe, count);
    progress_begin(dump->vm->progress, "measuring the dump", count);
    parallel_run(CLAMP(count, 1, parallel_worker_count()), survey_work, &(Survey){dump, stripes, .count = count});
    for (size_t i = 0; i < count; i++) {
        array_absorb(dump->blocks, stripes[i].blocks);
        array_absorb(dump->mirrors, stripes[i].mirrors);
        array_absorb(dump->virtual_threads, stripes[i].virtual_threads);
        dump->largest_block = MAX(dump->largest_block, stripes[i].largest_block);
        dump->summary->objects += stripes[i].objects;
        dump->summary->plain_bytes += stripes[i].bytes;
        dump->summary->shortened_arrays += stripes[i].shortened_arrays;
    }
    return progress_check(dump->vm->progress, error);
}

#include "backends/hotspot/frames/unmounted.h"

#include <string.h>

typedef struct {
    Span span;
    const void *bytes;
    guint thread; // an index into Stacks.threads
} Evidence;

// Called before any field of the object is decoded, so that its evidence is never newer than what was decoded.
static bool object_record(Stacks *stacks, const Oop *object, GArray *evidence) {
    Span span = {object->address, object->address + object->klass->fixed_bytes};
    void *bytes = evidence ? read_array(stacks->vm->reader, span.start, span.end - span.start, 1) : NULL;
    if (bytes)
        g_array_append_vals(evidence, &(Evidence){span, stacks_own(stacks, bytes), stacks->threads->len}, 1);
    return true;
}

// Adds the thread if it is alive. With `evidence` the target is running, and this returns false, adding nothing, for a
// thread that seems to be running too. Chunks other than the newest change only after that one has.
static bool unmounted_add(Stacks *stacks, Address address, GArray *evidence) {
    Vm *vm = stacks->vm;
    guint index = stacks->threads->len;
    guint evidence_before = evidence ? evidence->len : 0;
    Oop object;
    Oop continuation;
    Oop tail;
    ThreadStack stack = {0};
    bool alive = oop_read(vm, address, &object) && object_record(stacks, &object, evidence) &&
                 oop_follow(vm, &object, "cont", &continuation) && object_record(stacks, &continuation, evidence) &&
                 identity_read_virtual(stacks, &stack, &object, NULL);
    if (alive && !(evidence && oop_integer(vm, &continuation, "mounted", 0))) {
        if (oop_follow(vm, &continuation, "tail", &tail))
            object_record(stacks, &tail, evidence);
        CapturedThread *thread = captured_add(stacks);
        GArray *frames = stack.frames = thread->stack.frames;
        thread->stack = stack;
        chunks_walk(stacks, &continuation, frames);
        references_resolve(stacks, &thread->stack);
        for (guint i = 0; evidence && i < frames->len; i++) {
            const StackMemory *memory = frame_at(frames, i)->memory;
            if (i == 0 || memory != frame_at(frames, i - 1)->memory)
                g_array_append_vals(evidence, &(Evidence){memory->span, memory->bytes, index}, 1);
        }
        thread->stack.damaged = !reader_check(vm->reader, NULL);
        if (!evidence || !thread->stack.damaged)
            return true;
        g_ptr_array_remove_index(stacks->threads, index);
    }
    if (evidence)
        g_array_set_size(evidence, evidence_before);
    return reader_check(vm->reader, NULL) && !alive;
}

static int compare_evidence(const void *a, const void *b) {
    return compare_u64(((const Evidence *)a)->span.start, ((const Evidence *)b)->span.start);
}

// The kernel's cost for each slice is that of copying about a page, so neighbours share one.
static void slices_plan(Stacks *stacks, Unmounted *unmounted) {
    GArray *slices = unmounted->slices;
    g_array_sort(unmounted->evidence, compare_evidence);
    for (guint i = 0; i < unmounted->evidence->len; i++) {
        Span span = g_array_index(unmounted->evidence, Evidence, i).span;
        Slice *last = slices->len ? &g_array_index(slices, Slice, slices->len - 1) : NULL;
        if (last && span.start < last->address + last->size + PAGE_BYTES / 4)
            last->size = MAX(last->size, span.end - last->address);
        else
            g_array_append_vals(slices, &(Slice){span.start, .size = span.end - span.start}, 1);
    }
    for (guint i = 0; i < slices->len && !budget_is_exhausted(); i++) { // filled, so that the stop has no page faults
        Slice *slice = &g_array_index(slices, Slice, i);
        slice->into = stacks_own(stacks, memset(g_malloc(slice->size), 1, slice->size));
    }
}

Unmounted unmounted_read_early(Stacks *stacks) {
    const GArray *all = stacks->request.unmounted;
    Unmounted unmounted = {g_array_new(FALSE, FALSE, sizeof(Address)), g_array_new(FALSE, FALSE, sizeof(Evidence)),
                           g_array_new(FALSE, FALSE, sizeof(Slice))};
    for (guint i = 0; all && i < all->len && !budget_is_exhausted(); i++)
        if (!stacks->vm->target->running || !unmounted_add(stacks, g_array_index(all, Address, i), unmounted.evidence))
            g_array_append_val(unmounted.pending, g_array_index(all, Address, i));
    slices_plan(stacks, &unmounted);
    return unmounted;
}

void unmounted_clear(Unmounted *unmounted) {
    g_clear_pointer(&unmounted->pending, g_array_unref);
    g_clear_pointer(&unmounted->evidence, g_array_unref);
    g_clear_pointer(&unmounted->slices, g_array_unref);
}

double unmounted_estimate_ms(const Unmounted *unmounted) {
    return 0.005 * unmounted->pending->len + 0.0002 * unmounted->evidence->len;
}

void unmounted_check(Stacks *stacks, Unmounted *unmounted) {
    const Slice *slice = (const Slice *)unmounted->slices->data;
    bool is_read = target_read_slices(stacks->vm->target, slice, unmounted->slices->len);
    g_autofree bool *has_run = g_new0(bool, stacks->threads->len + 1);
    ARRAY_FOREACH (const Evidence, then, unmounted->evidence) {
        while (then->span.end > slice->address + slice->size)
            slice++;
        const char *now = (char *)slice->into + (then->span.start - slice->address);
        has_run[then->thread] |= !is_read || memcmp(now, then->bytes, then->span.end - then->span.start) != 0;
    }
    for (guint i = stacks->threads->len; i-- > 0;) {
        if (has_run[i]) {
            g_array_append_val(unmounted->pending, ((ThreadStack *)stacks->threads->pdata[i])->object);
            g_ptr_array_remove_index_fast(stacks->threads, i);
        } else if (stacks->request.owners) {
            blocker_owner_read(stacks, stacks->threads->pdata[i]);
        }
    }
}

// A carrier names its virtual thread a little before that thread's own fields show it.
void unmounted_finish(Stacks *stacks, const Unmounted *unmounted, guint first_platform) {
    g_autoptr(GHashTable) mounted = g_hash_table_new(NULL, NULL);
    for (guint i = first_platform; i < stacks->threads->len; i++) {
        const ThreadStack *stack = stacks->threads->pdata[i];
        if (stack->carrier)
            g_hash_table_add(mounted, GSIZE_TO_POINTER(stack->object));
    }
    for (guint i = 0; i < unmounted->pending->len && !budget_is_exhausted(); i++) {
        Address object = g_array_index(unmounted->pending, Address, i);
        if (!g_hash_table_contains(mounted, GSIZE_TO_POINTER(object)))
            unmounted_add(stacks, object, NULL);
    }
    for (guint i = first_platform; g_hash_table_size(mounted) > 0 && i-- > 0;)
        if (g_hash_table_contains(mounted, GSIZE_TO_POINTER(((ThreadStack *)stacks->threads->pdata[i])->object)))
            g_ptr_array_remove_index(stacks->threads, i);
}

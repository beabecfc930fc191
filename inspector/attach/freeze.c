#include "attach/freeze.h"

#include "base/cgroup.h"
#include "heap/census.h"
#include "model/threads.h"
#include "target/copy/copy.h"
#include "target/copy/image.h"
#include "target/copy/spans.h"
#include "target/files/core.h"

enum {
    RESERVING_ROUNDS = 4,
    LEAST_SLACK_BYTES = 4 << 20,
    DEFERRALS = 12,
    FREEZES = 8,
};

static void heap_use_add(Vm *vm, const HeapLayout *layout, MemoryUse *use) {
    const GArray *mappings = vm->target->mappings;
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        // A walk looks at a whole header's worth of bytes, also for the last object.
        if (region->top > region->bottom)
            spans_add(use->heap, (Span){region->bottom, MIN(region->top + HEADER_MAX_BYTES, layout->reserved.end)});
    }
    // A collection that is under way has objects above the tops.
    if (!(core_facts(vm->target) && vm->instant.stamp.in_pause))
        spans_add(use->unused, layout->reserved);
    const Mapping *holder = use->heap->len ? mappings_find(mappings, g_array_index(use->heap, Span, 0).start) : NULL;
    if (!holder || holder->permissions[3] != 's')
        return;
    use->heap_file = g_strdup(holder->path);
    use->heap_file_holds_all = vm->backend->heap->file_holds_whole_vm;
    for (guint i = 0; i < mappings->len && !use->heap_file_holds_all; i++)
        if (g_str_equal(g_array_index(mappings, Mapping, i).path, use->heap_file))
            spans_add(use->unused, g_array_index(mappings, Mapping, i).span);
}

static int compare_addresses(const void *a, const void *b) {
    return compare_u64(*(const Address *)a, *(const Address *)b);
}

static int compare_stack_with_pointer(const void *stack, const void *pointer) {
    Address address = *(const Address *)pointer;
    return span_contains(*(const Span *)stack, address) ? 0 : compare_u64(((const Span *)stack)->start, address);
}

// Only the VM knows where a stack ends: the kernel joins neighbouring mappings.
static void dead_stacks_add(Vm *vm, MemoryUse *use) {
    const GArray *natives = vm->target->threads;
    if (natives->len == 0)
        return;
    g_autoptr(GArray) pointers = g_array_sized_new(FALSE, FALSE, sizeof(Address), natives->len);
    for (guint i = 0; i < natives->len; i++)
        g_array_append_val(pointers, g_array_index(natives, NativeThread, i).registers.sp);
    g_array_sort(pointers, compare_addresses);
    g_autoptr(GArray) threads = threads_list(vm);
    for (guint i = 0; i < threads->len; i++) {
        Span stack = thread_stack(vm, g_array_index(threads, Address, i));
        const Address *top = bsearch(&stack, pointers->data, pointers->len, sizeof *top, compare_stack_with_pointer);
        const Mapping *mapping = top ? mappings_find(vm->target->mappings, *top) : NULL;
        if (mapping)
            spans_add(use->unused, (Span){align_up(MAX(stack.start, mapping->span.start), PAGE_BYTES),
                                          (*top - vm->target->arch->red_zone_bytes) / PAGE_BYTES * PAGE_BYTES});
    }
}

void memory_use_read(Vm *vm, MemoryUse *use) {
    *use = (MemoryUse){spans_new(), .unused = spans_new()};
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    if (layout)
        heap_use_add(vm, layout, use);
    dead_stacks_add(vm, use);
    vm->backend->heap->own_files_find(vm, use);
    reader_check(vm->reader, NULL);
    spans_normalise(use->unused);
    spans_subtract(use->unused, use->heap);
}

typedef struct {
    Vm *vm;
    MemoryUse use;
    CopyPlan plan;
    Target *copy;
    double estimate_ms;
    unsigned deferrals_left;
    bool deferred;
} Freeze;

static void freeze_clear(Freeze *freeze) {
    memory_use_clear(&freeze->use);
    copy_plan_clear(&freeze->plan);
    g_clear_pointer(&freeze->copy, target_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Freeze, freeze_clear)

static bool freeze_plan(Vm *vm, Freeze *freeze, GError **error) {
    memory_use_clear(&freeze->use);
    copy_plan_clear(&freeze->plan);
    bool listed = target_mappings(vm->target, true, error);
    memory_use_read(vm, &freeze->use);
    copy_plan_make(vm->target, &freeze->use, &freeze->plan);
    return listed;
}

static FreezeCost cost_of(const Freeze *freeze) {
    FreezeCost cost = {.bytes = spans_bytes(freeze->plan.changing), .file_bytes = spans_bytes(freeze->plan.constant)};
    cost.spills = cost.bytes > memory_room();
    cost.pause_ms = copy_estimate_ms(freeze->vm->target, &freeze->plan, cost.spills);
    return cost;
}

// While the target runs a plan is only an estimate. So it needs no proof, which a VM that does little but collect
// would be slow to give; only a layout that was too torn to read is read again.
static bool freeze_plan_running(Freeze *freeze, GError **error) {
    enum { TRIES = 3 };
    for (int tries = 1;; tries++) {
        reader_refresh(freeze->vm->reader);
        if (!freeze_plan(freeze->vm, freeze, error))
            return false;
        if (freeze->use.heap->len > 0 || tries == TRIES)
            return target_check_alive(freeze->vm->target, error);
    }
}

FreezeCost freeze_estimate(Vm *vm) {
    g_auto(Freeze) freeze = {.vm = vm};
    freeze_plan_running(&freeze, NULL);
    return cost_of(&freeze);
}

// Faulting pages in takes long enough for the target to fill more of its heap, so the plan is made again after it.
static bool freeze_prepare(Freeze *freeze, const FreezeOptions *options, unsigned max_pause_ms, GError **error) {
    Vm *vm = freeze->vm;
    if (!freeze_plan_running(freeze, error))
        return false;
    FreezeCost cost = cost_of(freeze);
    freeze->estimate_ms = cost.pause_ms;
    double pause_ms = cost.pause_ms + instant_stop_cost_ms(vm);
    if (vm->target->running && pause_ms > max_pause_ms && (options->scratch || !cost.spills))
        return fail(error, ERROR_PAUSE_LIMIT,
                    "copying %s%s would stop it for about %.0f ms, which --max-pause %u forbids", vm->target->name,
                    cost.spills ? " to disk" : "", pause_ms, options->max_pause_ms);
    freeze->copy = copy_begin(vm->target, &freeze->plan, options->scratch, error);
    uint64_t reserved = 0;
    for (int round = 0; freeze->copy && round < RESERVING_ROUNDS; round++) {
        uint64_t needed = spans_bytes(freeze->plan.changing);
        if (needed <= reserved)
            break;
        progress_begin(vm->progress, "making room for a copy", 0);
        reserved = needed + LEAST_SLACK_BYTES + (round ? needed - reserved : 0);
        if (!copy_reserve(freeze->copy, reserved, error) || !progress_check(vm->progress, error))
            return false;
        // Where we read through a mapping of our own, its pages must be faulted in as well.
        if (round == 0 && vm->target->ops->view)
            copy_take(freeze->copy, &freeze->plan, NULL);
        if (!freeze_plan_running(freeze, error))
            return false;
    }
    return freeze->copy != NULL;
}

static bool freeze_take(Vm *vm, void *data, GError **error) {
    Freeze *freeze = data;
    freeze->deferred = freeze->deferrals_left > 0 && (thread_is_inside_vm(vm) || !heap_is_steady(vm));
    reader_check(vm->reader, NULL); // a copy of a damaged VM is still worth having
    freeze->deferrals_left -= freeze->deferred;
    return freeze->deferred || (freeze_plan(vm, freeze, error) && copy_take(freeze->copy, &freeze->plan, error));
}

static double freeze_estimate_ms(Vm *vm G_GNUC_UNUSED, void *data) {
    return ((Freeze *)data)->estimate_ms;
}

// Stopping again costs far less than copying again, as long as those stops stay a fraction of the copy's.
static bool freeze_stop(Freeze *freeze, unsigned max_pause_ms, GError **error) {
    enum { BREATH_US = 500 };
    const Target *target = freeze->vm->target;
    double stop_ms = instant_stop_cost_ms(freeze->vm);
    double spare_ms = MIN(freeze->estimate_ms / 2, max_pause_ms - 2 * (freeze->estimate_ms + stop_ms));
    int64_t before_us = target->paused_us;
    freeze->deferrals_left = target->running ? DEFERRALS : 0;
    for (;; g_usleep(BREATH_US)) {
        int64_t spent_ms = (target->paused_us - before_us) / 1000;
        if ((double)spent_ms + stop_ms > spare_ms)
            freeze->deferrals_left = 0;
        InstantRead take = {READ_STOPPED, MAX(max_pause_ms - spent_ms, 0), freeze_take, freeze_estimate_ms, freeze};
        if (!instant_read(freeze->vm, &take, error))
            return false;
        if (!freeze->deferred)
            return true;
    }
}

static Vm *freeze_once(Vm *vm, const FreezeOptions *options, unsigned max_pause_ms, GError **error) {
    g_auto(Freeze) freeze = {.vm = vm};
    if (!freeze_prepare(&freeze, options, max_pause_ms, error) || !freeze_stop(&freeze, max_pause_ms, error))
        return NULL;
    copy_finish(freeze.copy, &freeze.plan, &freeze.use);
    Vm *frozen = vm_attach(freeze.copy, vm->backend, vm->progress, error);
    if (frozen)
        freeze.copy = NULL;
    return frozen;
}

// False if the copy holds an object that is half born.
static bool newest_objects_walk(Vm *vm, void *data G_GNUC_UNUSED, GError **error) {
    g_auto(Census) census = {0};
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    if (layout && layout->ranges->len) {
        SpaceSet newest = 1 << SPACE_EDEN | 1 << SPACE_HUMONGOUS | layout->collector->also_allocates_in;
        heap_walk(vm, &(WalkOptions){.spaces = newest}, &census, NULL);
    }
    return !census.damage || fail(error, ERROR_TORN, "%s", census.damage);
}

Vm *vm_freeze(Vm *vm, const FreezeOptions *options, GError **error) {
    int64_t paused_before_us = vm->target->paused_us;
    for (int64_t freezes = 1, spent_ms = 0;; freezes++) {
        Vm *frozen = freeze_once(vm, options, options->max_pause_ms - spent_ms, error);
        spent_ms = (vm->target->paused_us - paused_before_us) / 1000;
        if (!frozen || freezes == FREEZES || instant_read(frozen, &(InstantRead){.read = newest_objects_walk}, NULL) ||
            (double)spent_ms + freeze_estimate(vm).pause_ms + instant_stop_cost_ms(vm) + 1 > options->max_pause_ms)
            return frozen;
        frozen_vm_free(frozen);
    }
}

void frozen_vm_free(Vm *frozen) {
    Target *copy = frozen->target;
    vm_free(frozen);
    target_close(copy);
}

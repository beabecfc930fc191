#include "commands/threads/capturing.h"
#include "commands/threads/lock_table.h"
#include "commands/threads/stack_text.h"
#include "model/heap_layout.h"
#include "model/lock.h"

static const Column columns[] = {{.key = "address"},
                                 {.key = "kind"},
                                 {.key = "class"},
                                 {"klass", COLUMN_DATA_ONLY},
                                 {.key = "mirror_of"},
                                 {.key = "owner"},
                                 {"waiters", COLUMN_DATA_ONLY},
                                 {"in_wait", COLUMN_DATA_ONLY},
                                 {"deadlocked", COLUMN_DATA_ONLY | COLUMN_ALERT},
                                 {.key = "contenders"},
                                 {"threads", COLUMN_TEXT_ONLY},
                                 {"approximate", COLUMN_DATA_ONLY},
                                 {0}};

// Only a walk of the heap finds the synchronizers that are held while nobody waits for them.
static GArray *held_synchronizers_find(Vm *vm, GError **error) {
    if (!thread_ops(vm)->has_synchronizers)
        return g_array_new(FALSE, FALSE, sizeof(Address));
    g_autoptr(GArray) all = addresses_find(vm, OWNABLE_CLASS, error);
    GArray *held = all ? g_array_new(FALSE, FALSE, sizeof(Address)) : NULL;
    for (guint i = 0; all && i < all->len; i++) {
        Oop object = object_peek(vm, g_array_index(all, Address, i));
        if (object.klass && synchronizer_owner(vm, &object))
            g_array_append_val(held, object.address);
    }
    return held;
}

typedef struct {
    Stacks *stacks;
    const GArray *unmounted, *synchronizers, *monitors;
    const GPtrArray *threads;
    LockTable *table;
} Reading;

// A cycle is real only if all of it held at one instant.
static bool locks_read(Vm *vm, void *data, GError **error) {
    Reading *reading = data;
    reading->threads = stacks_capture(reading->stacks, &(StackRequest){.unmounted = reading->unmounted}, error);
    if (reading->threads)
        lock_table_fill(reading->table, vm, reading->stacks, reading->threads, reading->synchronizers,
                        reading->monitors);
    return reading->threads != NULL;
}

static json_t *names_to_json(const GPtrArray *threads) {
    json_t *names = json_array();
    for (guint i = 0; i < threads->len; i++)
        json_array_append_new(names, json_string(((const ThreadStack *)threads->pdata[i])->name));
    return names;
}

static void names_append(GString *out, const char *label, const GPtrArray *threads) {
    enum { SHOWN = 3 };
    if (threads->len > 0)
        g_string_append_printf(out, "%s%s", out->len ? "; " : "", label);
    for (guint i = 0; i < MIN(threads->len, SHOWN); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", ((const ThreadStack *)threads->pdata[i])->name);
    if (threads->len > SHOWN)
        g_string_append_printf(out, " and %u more", threads->len - SHOWN);
}

static const char *class_of(const HeldLock *lock) {
    return lock->object.klass ? lock->object.klass->name : NULL;
}

static void row_add(Document *result, const HeldLock *lock, bool deadlocked) {
    static const char *const kinds[HOLD_KIND_COUNT] = {"monitor", "synchronizer", "initialization"};
    g_autoptr(GString) threads = g_string_new(NULL);
    names_append(threads, "", lock->waiters);
    names_append(threads, "in wait(): ", lock->sleepers);
    if (lock->approximate)
        g_string_append_printf(threads, "%sheld, or only biased", threads->len ? "; " : "");
    document_add(result, cell_address(lock->object.address), cell_static(kinds[lock->kind]),
                 KLASS_CELLS(result, lock->object.klass), cell_text(result, lock->mirror_of),
                 cell_text(result, lock->owner_name), cell_json(result, names_to_json(lock->waiters)),
                 cell_json(result, names_to_json(lock->sleepers)), cell_boolean(deadlocked),
                 cell_integer(lock->waiters->len), cell_string(result, threads), cell_boolean(lock->approximate));
}

// The innermost frame outside the JDK's locking code.
static const Frame *waiting_place(const ThreadStack *thread) {
    for (guint i = 0; i < thread->frames->len; i++) {
        const Frame *frame = &g_array_index(thread->frames, Frame, i);
        const char *holder = frame->method ? frame->method->holder->name : NULL;
        if (holder && !g_str_has_prefix(holder, "java.util.concurrent.locks.") &&
            !g_str_has_prefix(holder, "java.lang.") && !g_str_has_prefix(holder, "jdk.internal.") &&
            !g_str_has_prefix(holder, "sun.misc."))
            return frame;
    }
    return NULL;
}

static void cycle_write(Document *result, const Reading *reading, const GPtrArray *cycle) {
    document_warning(result, "Deadlock:");
    for (guint i = 0; i < cycle->len; i++) {
        const ThreadStack *thread = cycle->pdata[i];
        const HeldLock *lock = g_hash_table_lookup(reading->table->awaited, thread);
        bool waits_for_class = lock->kind == HOLD_INITIALIZATION;
        thread_link_write(result, thread->name, 0);
        if (waits_for_class) {
            document_write(result, " waits for class %s, which ", lock->mirror_of ?: "?");
        } else {
            document_link(result, SPAN_OBJECT, lock->object.address, " waits for <");
            document_write(result, "> (a %s%s%s), which ", class_of(lock) ?: "moving object",
                           lock->mirror_of ? " for " : "", lock->mirror_of ?: "");
        }
        thread_link_write(result, lock->owner_name, 0);
        document_line(result, BLOCK_WARNING, 2, waits_for_class ? " is initializing" : " holds");
        if (waiting_place(thread)) {
            frame_append(reading->stacks, waiting_place(thread), g_string_append(result->line, "at "));
            document_end_line(result, BLOCK_WARNING, 6);
        }
    }
}

static void locks_write(Call *call, const Reading *reading) {
    Document *result = call->result;
    g_autoptr(GPtrArray) cycles = lock_table_cycles(reading->table, reading->threads);
    g_autoptr(GHashTable) in_cycle = g_hash_table_new(NULL, NULL);
    json_t *deadlocks = json_array();
    for (guint i = 0; i < cycles->len; i++) {
        const GPtrArray *cycle = cycles->pdata[i];
        json_array_append_new(deadlocks, names_to_json(cycle));
        cycle_write(result, reading, cycle);
        for (guint k = 0; k < cycle->len; k++)
            g_hash_table_add(in_cycle, g_hash_table_lookup(reading->table->awaited, cycle->pdata[k]));
    }
    for (guint i = 0; i < reading->table->locks->len; i++) {
        const HeldLock *lock = reading->table->locks->pdata[i];
        if (lock->waiters->len > 0 ||
            (!request_has(call->request, "contended") && (lock->owner_name || lock->sleepers->len)))
            row_add(result, lock, g_hash_table_contains(in_cycle, lock));
    }
    document_fact(result, "deadlocks", cell_json(result, deadlocks));
    if (cycles->len == 0)
        document_total(result, "No deadlocks.");
    else
        document_total(result, "%u deadlock%s.", cycles->len, cycles->len == 1 ? "" : "s");
    for (guint i = 0; i < reading->threads->len; i++)
        result->partial |= ((const ThreadStack *)reading->threads->pdata[i])->damaged;
    if (result->partial)
        document_warning(result, "Some stacks could be decoded only in part, so locks may be missing; see threads.");
}

static double reading_estimate_ms(Vm *vm, guint virtual_threads) {
    return 2 * thread_ops(vm)->estimate_ms(vm) + 0.01 * virtual_threads;
}

static bool locks_run(Call *call, GError **error) {
    Vm *vm = call->vm;
    // The heap of a concurrent collector is only traced, which would stop the target for far longer than the rest.
    bool contended = request_has(call->request, "contended");
    g_autoptr(GArray) synchronizers = contended || heap_needs_tracing(vm) ? g_array_new(FALSE, FALSE, sizeof(Address))
                                                                          : held_synchronizers_find(vm, error);
    g_autoptr(GArray) unmounted = synchronizers ? virtual_threads_find(vm, error) : NULL;
    g_autoptr(Stacks) stacks = unmounted ? stacks_new(vm, error) : NULL;
    g_auto(LockTable) table = {0};
    g_autoptr(GArray) monitors = contended || !stacks || !thread_ops(vm)->owned_monitors
                                     ? g_array_new(FALSE, FALSE, sizeof(Address))
                                     : thread_ops(vm)->owned_monitors(vm);
    Reading reading = {stacks, unmounted, synchronizers, monitors, .table = &table};
    if (!stacks || !reader_check(vm->reader, error) ||
        !instant_stop_briefly(vm, reading_estimate_ms(vm, unmounted->len), locks_read, &reading, error))
        return false;
    locks_write(call, &reading);
    document_fact(call->result, "lists_uncontended_synchronizers", cell_boolean(!contended && !heap_needs_tracing(vm)));
    if (heap_needs_tracing(vm) && !contended)
        document_note(call->result,
                      "Under this collector, java.util.concurrent locks are listed only if a thread waits for them.");
    return true;
}

static void locks_estimate(Call *call, Cost *cost) {
    capture_estimate(call, cost, true);
    cost->pause_ms = reading_estimate_ms(call->vm, 0);
}

const Command locks_command = {
    .name = "locks",
    .summary = "List locks with their owners and waiters, and find deadlocks",
    .example = "locks 4711",
    .options =
        (const Option[]){
            {"contended", OPTION_FLAG, .help = "Only locks that a thread waits for; needs no walk of the heap"}, {0}},
    .columns = columns,
    .sort = "contenders",
    .needs = NEEDS_BRIEF_STOP,
    .capabilities = HAS_HEADERS,
    .run = locks_run,
    .estimate = locks_estimate,
};

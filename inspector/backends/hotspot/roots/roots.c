#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/roots/visit.h"
#include "backends/hotspot/thread_ops.h"

void root_emit(RootVisit *visit, const Root *root) {
    if (root->object && root_wanted(visit, 1U << root->kind))
        visit->visit(visit->data, root);
}

void root_claim(RootVisit *visit, const Root *root) {
    if (!root->slot || g_hash_table_add(visit->claimed, GSIZE_TO_POINTER(root->slot)))
        root_emit(visit, root);
}

typedef struct {
    RootVisit *visit;
    const HandleTable *table;
    Root root;
} TableVisit;

static void handle_emit(void *data, Address slot, Address object) {
    TableVisit *at = data;
    const HandleTable *table = at->table;
    bool shared_with_others = table->kind == ROOT_STORAGE || table->kind == ROOT_LOADER_DATA;
    Oop checked;
    if ((shared_with_others && g_hash_table_contains(at->visit->claimed, GSIZE_TO_POINTER(slot))) ||
        (table->thread && !handle_object_read(at->visit->vm, table, object, &checked)))
        return;
    at->root.slot = slot;
    at->root.object = object;
    root_emit(at->visit, &at->root);
}

void table_roots_visit(RootVisit *visit, const HandleTable *table, Address keeper, Address holder) {
    TableVisit at = {visit,
                     table,
                     {table->kind, table->weak, table->thread_in_vm, .keeper = keeper, .name = table->name,
                      .holder = holder, .thread = table->thread, OUTSIDE_FRAMES}};
    if (root_wanted(visit, 1U << at.root.kind))
        handle_table_visit(visit->vm, table, handle_emit, &at);
}

void tables_roots_visit(RootVisit *visit, const GArray *tables, bool weak) {
    ARRAY_FOREACH (const HandleTable, table, tables)
        if (table->weak == weak)
            table_roots_visit(visit, table, 0, table->address);
}

// The VM's statics hold only objects of the JDK's own classes. A word that points to any other is a constant that
// happens to look like an address, as the compiler's register mask 0xffff0000 does.
static bool has_class_loader(Vm *vm, Address address) {
    Oop object;
    return oop_probe(vm, address, &object) && object.klass->loader_data &&
           class_ops(vm)->loader(vm, object.klass->loader_data);
}

// `thread` is 0 for static variables.
static void slots_visit(RootVisit *visit, const GArray *slots, Address thread) {
    for (guint i = 0; i < slots->len; i++) {
        const VmSlot *slot = &g_array_index(slots, VmSlot, i);
        Root root = {!thread         ? ROOT_VM_STATIC
                     : slot->is_lock ? ROOT_LOCK
                                     : ROOT_THREAD,
                     .conservative = !slot->name,
                     .slot = slot->slot,
                     .name = slot->name,
                     .holder = thread,
                     .thread = thread,
                     OUTSIDE_FRAMES};
        root.object = oop_resolve(visit->vm, read_u64(visit->vm->reader, slot->slot),
                                  (OopHolder){.thread = slot->is_handle ? 0 : thread});
        Oop object; // a thread that has just ended leaves garbage here, which gives a fault
        if (thread && visit->vm->target->running && !oop_read(visit->vm, root.object, &object))
            continue;
        if (!thread && !slot->name && has_class_loader(visit->vm, root.object))
            continue;
        root_claim(visit, &root);
    }
}

static void threads_visit(RootVisit *visit) {
    g_autoptr(GArray) threads = threads_list(visit->vm);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(VmSlot));
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(HandleTable));
    for (guint i = 0; i < threads->len; i++) {
        Address thread = g_array_index(threads, Address, i);
        handle_ops(visit->vm)->list_thread_slots(visit->vm, thread, g_array_set_size(slots, 0));
        slots_visit(visit, slots, thread);
        handle_ops(visit->vm)->list_thread(visit->vm, thread, g_array_set_size(tables, 0));
        tables_roots_visit(visit, tables, false);
    }
}

static void statics_visit(RootVisit *visit) {
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(VmSlot));
    vm_slots_of_statics(visit->vm, slots);
    slots_visit(visit, slots, 0);
}

// The visits that claim slots come before those of the tables that hold the slots.
bool hotspot_roots_visit(Vm *vm, RootKinds kinds, RootVisitor *visitor, void *data, GError **error) {
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    RootVisit visit = {vm, kinds, visitor, data, claimed};
    // Every result from such a target already carries a warning, so return the roots that can be found.
    bool damaged = vm->target->truncated || vm->instant.stamp.in_pause;
    if (root_wanted(&visit, ROOTS_FROM_STACKS) && !stack_roots_visit(&visit, damaged ? NULL : error) && !damaged)
        return false;
    g_autoptr(GArray) tables = handle_tables_shared(vm, error);
    if (!tables)
        return false;
    if (root_wanted(&visit, 1 << ROOT_THREAD | 1 << ROOT_LOCK | 1 << ROOT_JNI_LOCAL | 1 << ROOT_HANDLE_AREA |
                                1 << ROOT_STORAGE))
        threads_visit(&visit);
    if (root_wanted(&visit, 1 << ROOT_CLASS | 1 << ROOT_LOADER_DATA | 1 << ROOT_STORAGE))
        class_roots_visit(&visit);
    tables_roots_visit(&visit, tables, false);
    if (root_wanted(&visit, 1 << ROOT_VM_STATIC))
        statics_visit(&visit);
    tables_roots_visit(&visit, tables, true);
    if (damaged)
        reader_check(vm->reader, NULL);
    return progress_check(vm->progress, error) && reader_check(vm->reader, error);
}

bool hotspot_dumps_monitor_roots(Vm *vm) {
    return jdk_trait(vm, TRAIT_DUMPS_MONITOR_ROOTS);
}

// Prints how many instances of each class a trace from the roots reaches in a target, for the tests to compare with the
// JVM's own histogram. Like a collection, it follows soft and final references but not weak or phantom ones.
#include "commands/inspector.h"
#include "model/references.h"
#include "model/roots.h"

#include <stdio.h>

typedef struct {
    GHashTable *seen;
    GArray *pending;
    GHashTable *kept; // from a keeper to the GArray of what it keeps
} Trace;

static void reach(Trace *trace, Address object) {
    if (object && g_hash_table_add(trace->seen, GSIZE_TO_POINTER(object)))
        g_array_append_val(trace->pending, object);
}

static void root_reach(void *data, const Root *root) {
    Trace *trace = data;
    if (root->weak)
        return;
    if (!root->keeper) {
        reach(trace, root->object);
        return;
    }
    GArray *kept = g_hash_table_lookup(trace->kept, GSIZE_TO_POINTER(root->keeper));
    if (!kept)
        g_hash_table_insert(trace->kept, GSIZE_TO_POINTER(root->keeper),
                            kept = g_array_new(FALSE, FALSE, sizeof(Address)));
    g_array_append_val(kept, root->object);
}

static void slot_visit(Vm *vm, const Oop *holder, Reference reference, ReferenceVisitor *visit, void *data) {
    reference.object = oop_load(vm, holder->address + reference.offset);
    if (reference.object)
        visit(data, &reference);
}

// Every reference of one object, with its referent and any frames, but not its class.
static void references_visit(ReferenceMaps *maps, const Oop *holder, ReferenceVisitor *visit, void *data) {
    Vm *vm = maps->vm;
    const ReferenceMap *map = reference_map_of(maps, holder->klass);
    // A cursor looks at the fixed part alone, except in a stack chunk.
    g_autofree uint8_t *bytes =
        read_array(vm->reader, holder->address, map->tail == TAIL_STACK ? holder->size : map->tail_offset, 1);
    if (!bytes)
        return;
    ReferenceCursor cursor = references_begin(map, bytes, holder->size);
    for (uint64_t offset; (offset = references_next(&cursor)) && !reader_has_fault(vm->reader);)
        slot_visit(vm, holder, (Reference){.offset = offset}, visit, data);
    if (map->referent_offset)
        slot_visit(vm, holder, (Reference){.offset = map->referent_offset, .strength = map->referent}, visit, data);
    if (references_need_frames(map, bytes))
        references_visit_frames(maps, holder, visit, data);
}

static void reference_reach(void *data, const Reference *reference) {
    if (reference->strength != STRENGTH_WEAK && reference->strength != STRENGTH_PHANTOM)
        reach(data, reference->object);
}

static bool trace_read(Vm *vm, void *report, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Address));
    g_autoptr(GHashTable) keepers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(unsigned));
    g_autoptr(ReferenceMaps) maps = reference_maps_new(vm);
    Trace trace = {seen, pending, keepers};
    if (!roots_visit(vm, ALL_ROOTS, root_reach, &trace, error))
        return false;
    Oop object;
    for (guint i = 0; i < pending->len && oop_read(vm, g_array_index(pending, Address, i), &object); i++) {
        references_visit(maps, &object, reference_reach, &trace);
        reach(&trace, reference_map_of(maps, object.klass)->mirror);
        const GArray *kept = g_hash_table_lookup(keepers, GSIZE_TO_POINTER(object.address));
        for (guint k = 0; kept && k < kept->len; k++)
            reach(&trace, g_array_index(kept, Address, k));
        g_array_set_size(counts, klass_count(vm));
        g_array_index(counts, unsigned, object.klass->index)++;
    }
    g_string_truncate(report, 0);
    for (guint i = 0; i < counts->len; i++)
        if (g_array_index(counts, unsigned, i))
            g_string_append_printf(report, "%u %s\n", g_array_index(counts, unsigned, i), klass_by_index(vm, i)->name);
    return true;
}

int main(int count, char **arguments) {
    enum { MAX_PAUSE_MS = 60 * 1000 };
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) report = g_string_new(NULL);
    g_autoptr(Inspector) inspector = inspector_open(count == 2 ? arguments[1] : "", &error);
    Vm *vm = inspector ? inspector_attach(inspector, &error) : NULL;
    if (!vm || !instant_read(vm, &(InstantRead){READ_STOPPED, MAX_PAUSE_MS, trace_read, .data = report}, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    fputs(report->str, stdout);
    return 0;
}

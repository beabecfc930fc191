#include "export/classfile/hierarchy.h"

#include "backends/hotspot/metadata/class_info.h"
#include "backends/hotspot/metadata/method.h"
#include "model/loader.h"

struct Hierarchy {
    Vm *vm;
    GHashTable *by_name;
};

Hierarchy *hierarchy_new(Vm *vm) {
    return g_memdup2(&(Hierarchy){vm, NULL}, sizeof(Hierarchy));
}

void hierarchy_free(Hierarchy *hierarchy) {
    g_clear_pointer(&hierarchy->by_name, g_hash_table_unref);
    g_free(hierarchy);
}

int hierarchy_depth(Hierarchy *hierarchy, const char *name) {
    Vm *vm = hierarchy->vm;
    if (!hierarchy->by_name) {
        g_autoptr(GPtrArray) loaded = klasses_loaded(vm);
        hierarchy->by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < loaded->len; i++)
            g_hash_table_insert(hierarchy->by_name, (char *)((const Klass *)loaded->pdata[i])->name, loaded->pdata[i]);
    }
    g_autoptr(GString) dotted = g_string_new(NULL);
    class_name_append(dotted, name);
    const Klass *klass = g_hash_table_lookup(hierarchy->by_name, dotted->str);
    if (!klass)
        return DEPTH_UNKNOWN;
    if (klass_access(vm, klass) & ACCESS_INTERFACE)
        return DEPTH_OF_INTERFACE;
    int depth = 0;
    while (depth < MAX_CLASS_DEPTH && (klass = klass_super(vm, klass)))
        depth++;
    return depth;
}

#include "analysis/graph/rooted_heap.h"

typedef struct {
    GArray *plain, *whole;
} RootLists;

static void root_keep(void *data, const Root *root) {
    const RootLists *lists = data;
    HeapRoot plain = {root->object, root->keeper, root->weak, root->conservative, root->kind == ROOT_CLASS};
    g_array_append_val(lists->plain, plain);
    if (lists->whole)
        g_array_append_vals(lists->whole, root, 1);
}

FrozenHeap *rooted_heap_open(Vm *vm, const char *scratch, GArray *roots, GError **error) {
    g_autoptr(GArray) plain = g_array_new(FALSE, FALSE, sizeof(HeapRoot));
    progress_begin(vm->progress, "finding the roots", 0);
    if (!roots_visit(vm, ALL_ROOTS, root_keep, &(RootLists){plain, roots}, error))
        return NULL;
    return frozen_heap_new(vm, g_steal_pointer(&plain), scratch, error);
}

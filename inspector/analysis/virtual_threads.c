#include "analysis/virtual_threads.h"

#include "analysis/instances.h"
#include "model/heap_layout.h"
#include "model/proof.h"
#include "model/threads.h"

GArray *addresses_find(Vm *vm, const char *class_name, GError **error) {
    g_auto(Instances) found = {0};
    g_auto(Census) census = {0};
    InstanceFilter filter = {.spaces = ALL_SPACES, .age = UNBOUNDED, .size = UNBOUNDED, .ancestor = class_name};
    if (!instances_find(vm, &filter, &found, &census, error))
        return NULL;
    GArray *addresses = g_array_sized_new(FALSE, FALSE, sizeof(Address), found.count);
    for (size_t i = 0; i < found.count; i++)
        g_array_append_vals(addresses, &(Address){found.items[i].address}, 1);
    return addresses;
}

GArray *virtual_threads_find(Vm *vm, GError **error) {
    ProofState before = proof_state(vm);
    bool complete;
    g_autoptr(GArray) tracked = thread_ops(vm)->list_virtual(vm, &complete);
    if (complete)
        return g_steal_pointer(&tracked);
    proof_discard(vm, before);
    return addresses_find(vm, VIRTUAL_THREAD_CLASS, error);
}

uint64_t virtual_threads_memory_estimate(Vm *vm) {
    enum { THREAD_BYTES = 6 * 1024 }; // with a dozen frames
    bool complete;
    g_autoptr(GArray) tracked = thread_ops(vm)->list_virtual(vm, &complete);
    reader_check(vm->reader, NULL);
    return tracked ? (uint64_t)tracked->len * THREAD_BYTES : 0;
}

bool virtual_threads_need_trace(Vm *vm) {
    return heap_needs_tracing(vm) && !thread_ops(vm)->tracks_virtual(vm);
}

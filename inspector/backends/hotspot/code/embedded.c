// What compiled methods refer to: objects, and their own Methods.
#include "backends/hotspot/code/blob_details.h"
#include "backends/hotspot/code/offsets.h"
#include "model/oop.h"

void code_visit_oops(CodeCache *cache, const CodeBlob *blob, CodeOopVisitor *visit, void *data) {
    if (blob->kind != BLOB_COMPILED || !blob->alive)
        return;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Address));
    Span table = blob_oop_table(cache, blob);
    for (Address slot = table.start; slot + WORD_BYTES <= table.end; slot += WORD_BYTES)
        g_array_append_val(slots, slot);
    immediate_oops_find(cache, blob, slots);
    for (guint i = 0; i < slots->len; i++) {
        // A slot that waits to be patched holds 0 or -1.
        Address slot = g_array_index(slots, Address, i);
        Oop object;
        if (oop_probe(cache->vm, blob_oop_load(cache, blob, slot), &object))
            visit(blob, slot, object.address, data);
    }
}

static int compare_methods(const void *a, const void *b) {
    return compare_u64((*(const Method *const *)a)->address, (*(const Method *const *)b)->address);
}

// The Methods are read in address order, since neighbours share most of their pages.
Method *code_methods_read(Vm *vm, const GPtrArray *blobs) {
    Method *methods = g_new0(Method, blobs->len);
    g_autoptr(GPtrArray) by_address = g_ptr_array_sized_new(blobs->len);
    for (guint i = 0; i < blobs->len; i++) {
        const CodeBlob *blob = blobs->pdata[i];
        methods[i].address = blob->method;
        if (blob->alive && blob->method)
            g_ptr_array_add(by_address, &methods[i]);
    }
    g_ptr_array_sort(by_address, compare_methods);
    POINTERS_FOREACH (Method, method, by_address)
        if (!method_probe(vm, method->address, method))
            method->holder = NULL;
    return methods;
}

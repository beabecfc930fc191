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

// The input damages the tables in which a VM describes its own types.
#include "backends/hotspot/hotspot.h"
#include "harness.h"
#include "target/files/core_file.h"

static void table_add(GArray *places, Vm *vm, const char *table, const char *entry, size_t count) {
    g_autofree char *first = g_strconcat("gHotSpotVM", table, NULL);
    g_autofree char *stride = g_strconcat("gHotSpotVM", entry, "EntryArrayStride", NULL);
    const uint8_t *bytes = target_view(vm->target, read_address(vm->reader, hotspot(vm)->find_export(vm, first)), 1);
    places_add(places, bytes - ((const CoreFile *)vm->target)->bytes,
               count * read_u64(vm->reader, hotspot(vm)->find_export(vm, stride)));
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static GArray *places;
    if (!places) {
        g_autoptr(Inspector) inspector = inspector_open(base_snapshot_path(), NULL);
        Vm *vm = inspector_attach(inspector, NULL);
        places = g_array_new(FALSE, FALSE, sizeof(size_t));
        table_add(places, vm, "Structs", "Struct", hotspot(vm)->schema->fields->len);
        table_add(places, vm, "Types", "Type", hotspot(vm)->schema->types->len);
        table_add(places, vm, "IntConstants", "IntConstant", hotspot(vm)->schema->constants->len / 2);
    }
    patched_question(places, input, size);
    return 0;
}

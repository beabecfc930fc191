#include "backends/hotspot/own_files.h"

#include "target/copy/image.h"
#include "target/files/core.h"

typedef struct {
    uint64_t base, top;
} ArchiveOffsets;

BINDINGS(bindings) = {
    {offsetof(ArchiveOffsets, base),
     SINCE(18) "static MetaspaceObj::_aot_metaspace_base|static MetaspaceObj::_shared_metaspace_base"},
    {offsetof(ArchiveOffsets, top),
     SINCE(18) "static MetaspaceObj::_aot_metaspace_top|static MetaspaceObj::_shared_metaspace_top"},
    {0},
};
static const PartType archive_part = {.size = sizeof(ArchiveOffsets), .bindings = bindings};

// 0 if the VM has no such variable, or it cannot be read.
static Address pointer_read(Vm *vm, uint64_t variable) {
    return variable == ABSENT ? 0 : reader_peek(vm->reader, variable, WORD_BYTES);
}

// MetaspaceObj (memory/allocation.hpp) has the bounds of the static and the dynamic archive together.
Span class_archives_span(Vm *vm) {
    const ArchiveOffsets *at = vm_part(vm, &archive_part, NULL);
    return at ? (Span){pointer_read(vm, at->base), pointer_read(vm, at->top)} : (Span){0};
}

// JDK 11 and earlier export no bounds, but have only one archive, which always holds java.lang.Object. An archive's
// heap objects are mapped from the same file as its classes.
const char **class_archives_find(Vm *vm) {
    Span archives = class_archives_span(vm);
    Address object_klass = pointer_read(vm, hotspot(vm)->at.object_klass);
    GPtrArray *paths = g_ptr_array_new();
    ARRAY_FOREACH (const Mapping, mapping, vm->target->mappings) {
        bool holds_classes = (mapping->span.start < archives.end && archives.start < mapping->span.end) ||
                             span_contains(mapping->span, object_klass);
        if (holds_classes && mapping->permissions[3] == 'p' && mapping_is_of_file(mapping))
            g_ptr_array_add(paths, (void *)mapping->path);
    }
    g_ptr_array_add(paths, NULL);
    return (const char **)g_ptr_array_free(paths, FALSE);
}

const char *counters_file_find(Vm *vm) {
    Address prologue = pointer_read(vm, schema_lookup(hotspot(vm)->schema, "static PerfMemory::_prologue"));
    const Mapping *mapping = mappings_find(vm->target->mappings, prologue);
    return mapping && mapping_is_of_file(mapping) ? mapping->path : NULL;
}

void own_files_find(Vm *vm, MemoryUse *use) {
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autofree const char **archives = class_archives_find(vm);
    g_strv_builder_addv(paths, archives);
    const char *counters = counters_file_find(vm);
    if (counters)
        g_strv_builder_add(paths, counters);
    ARRAY_FOREACH (const Mapping, mapping, vm->target->mappings) {
        if (mapping_belongs_to_vm(mapping))
            g_strv_builder_add(paths, mapping->path);
        if (!use->heap_file && g_str_has_prefix(mapping->path, "/memfd:java_heap")) // ZGC's
            use->heap_file = g_strdup(mapping->path);
    }
    use->own_files = g_strv_builder_end(paths);
}

#include "target/native/modules.h"

#include "target/copy/image.h"
#include "target/program_headers.h"

#include <string.h>

void modules_init(Modules *modules, Target *target) {
    *modules = (Modules){target, g_array_new(FALSE, FALSE, sizeof(Module)), g_string_chunk_new(PAGE_BYTES)};
    const char *previous = "";
    // Looking for a header in an application's data files would fault their pages into a live process.
    g_autoptr(GHashTable) with_code = target->pid ? mappings_libraries(target->mappings) : NULL;
    for (guint i = 0; i < target->mappings->len; i++) {
        Module module = {.first = g_array_index(target->mappings, Mapping, i)};
        const char *path = module.first.path;
        // A small library's later segments also start in its first page.
        if (module.first.file_offset != 0 || (path[0] != '/' && !g_str_equal(path, "[vdso]")) ||
            g_str_equal(path, previous) || (with_code && path[0] == '/' && !g_hash_table_contains(with_code, path)))
            continue;
        previous = module.first.path = g_string_chunk_insert(modules->paths, path);
        const char *slash = strrchr(previous, '/');
        module.name = slash ? slash + 1 : previous;
        g_array_append_val(modules->modules, module);
    }
}

void modules_clear(Modules *modules) {
    g_array_unref(modules->modules);
    g_string_chunk_free(modules->paths);
}

static void headers_read(Target *target, Module *module) {
    Address start = module->first.span.start;
    ProgramHeaders headers;
    if (!program_headers_read(target, start, &headers, NULL))
        return;
    module->span = (Span){start, start};
    module->bias = headers.bias;
    for (const Elf64_Phdr *segment = headers.segments; segment < headers.segments + headers.count; segment++) {
        if (segment->p_type == PT_LOAD)
            module->span.end = MAX(module->span.end, segment_span(&headers, segment).end);
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->eh_frame_header = segment_span(&headers, segment).start;
    }
}

const Module *module_by_index(Modules *modules, guint index) {
    Module *module = &g_array_index(modules->modules, Module, index);
    if (!module->headers_read)
        headers_read(modules->target, module);
    module->headers_read = true;
    return module;
}

const Module *module_at(Modules *modules, Address address) {
    guint after = 0;
    while (after < modules->modules->len && g_array_index(modules->modules, Module, after).first.span.start <= address)
        after++;
    const Module *module = after ? module_by_index(modules, after - 1) : NULL;
    return module && span_contains(module->span, address) ? module : NULL;
}

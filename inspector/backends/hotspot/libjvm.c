#include "backends/hotspot/libjvm.h"

#include "target/program_headers.h"

enum { MAX_DATA_BYTES = 64 << 20 };

Span libjvm_data(Vm *vm) {
    const Mapping *module =
        target_mappings(vm->target, false, NULL) ? target_find_module(vm->target, "libjvm.so") : NULL;
    ProgramHeaders headers;
    Span data = {0};
    if (!module || !program_headers_read(vm->target, module->span.start, &headers, NULL))
        return data;
    Address constant_end = 0;
    for (const Elf64_Phdr *segment = headers.segments; segment < headers.segments + headers.count; segment++) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && segment->p_memsz > data.end - data.start)
            data = segment_span(&headers, segment);
        if (segment->p_type == PT_GNU_RELRO)
            constant_end = segment_span(&headers, segment).end;
    }
    data.start = align_up(span_contains(data, constant_end) ? constant_end : data.start, WORD_BYTES);
    return data.end - data.start < MAX_DATA_BYTES ? data : (Span){0};
}

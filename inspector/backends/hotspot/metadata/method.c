#include "backends/hotspot/metadata/method.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/offsets.h"
#include "backends/hotspot/unsigned5.h"

static bool pointer_try(Vm *vm, Address slot, Address *pointer) {
    return reader_try(vm->reader, slot, pointer, sizeof *pointer) && *pointer && *pointer % WORD_BYTES == 0;
}

static bool method_decode(Vm *vm, const MetadataOffsets *at, Address pool, Method *method) {
    enum { CLASS_FILE_ACCESS = 0x1dff, MAX_WORDS = 1 << 20 };
    Reader *reader = vm->reader;
    Address constant = method->constant;
    uint32_t words = read_u32(reader, constant + at->constant.words);
    method->pool = pool_at(vm, pool);
    method->name_index = read_u16(reader, constant + at->constant.name);
    method->descriptor_index = read_u16(reader, constant + at->constant.descriptor);
    method->name = pool_utf8(vm, &method->pool, method->name_index);
    method->descriptor = pool_utf8(vm, &method->pool, method->descriptor_index);
    method->access = read_u16(reader, method->address + at->method.access) & CLASS_FILE_ACCESS;
    method->max_stack = read_u16(reader, constant + at->constant.max_stack);
    method->max_locals = read_u16(reader, constant + at->constant.max_locals);
    method->parameter_slots = read_u16(reader, constant + at->constant.parameter_slots);
    method->code_size = read_u16(reader, constant + at->constant.code_size);
    method->code = constant + at->constant.bytes;
    method->tables = read_u16(reader, constant + at->constant.flags);
    method->end = constant + (Address)words * WORD_BYTES;
    return words < MAX_WORDS && method->code + method->code_size <= method->end && method->descriptor[0] == '(';
}

bool method_probe(Vm *vm, Address address, Method *method) {
    const MetadataOffsets *at = vm_part(vm, &metadata_part, NULL);
    Address pool;
    Address holder;
    *method = (Method){.address = address, .name = "", .descriptor = ""};
    if (!at || address % WORD_BYTES != 0 || !pointer_try(vm, address + at->method.constant, &method->constant) ||
        !pointer_try(vm, method->constant + at->constant.pool, &pool) ||
        !pointer_try(vm, pool + at->pool.holder, &holder))
        return false;
    method->holder = klass_probe(vm, holder);
    if (!method->holder || method->holder->kind == KLASS_ARRAY)
        return false;
    bool had_fault = reader_has_fault(vm->reader);
    bool sound = method_decode(vm, at, pool, method);
    return (had_fault || reader_check(vm->reader, NULL)) && sound;
}

bool method_read(Vm *vm, Address address, Method *method) {
    if (method_probe(vm, address, method))
        return true;
    if (metadata_offsets(vm))
        reader_fault(vm->reader, "there is no Method at " ADDRESS_FORMAT, address);
    return false;
}

static int compare_allocation(const void *a, const void *b) {
    return compare_u64(((const Method *)a)->constant, ((const Method *)b)->constant);
}

// The VM sorts methods by the address of their name, and notes their first order only for an agent or an archive.
// Otherwise the order in which the parser allocated them comes closest.
static void methods_reorder(Vm *vm, const Klass *klass, GArray *methods) {
    Address ordering = metadata_pointer(vm, klass->address, metadata_offsets(vm)->klass.method_ordering);
    g_autoptr(GArray) places = metadata_array_read(vm, ordering, sizeof(uint32_t));
    if (places->len != methods->len) {
        g_array_sort(methods, compare_allocation);
        return;
    }
    uint32_t *place = (uint32_t *)places->data;
    Method *method = (Method *)methods->data;
    for (uint32_t i = 0; i < methods->len; i++)
        for (uint32_t to = place[i]; to < methods->len && place[to] != to; to = place[i]) {
            Method displaced = method[to];
            method[to] = method[i];
            method[i] = displaced;
            place[i] = place[to];
            place[to] = to;
        }
}

GArray *klass_methods(Vm *vm, const Klass *klass) {
    GArray *methods = g_array_new(FALSE, FALSE, sizeof(Method));
    const MetadataOffsets *at = metadata_offsets(vm);
    if (!at || klass->kind == KLASS_ARRAY)
        return methods;
    g_autoptr(GArray) addresses =
        metadata_array_read(vm, read_address(vm->reader, klass->address + at->klass.methods), WORD_BYTES);
    Method method;
    for (guint i = 0; i < addresses->len && method_read(vm, g_array_index(addresses, Address, i), &method); i++)
        g_array_append_val(methods, method);
    // A redefinition replaces the methods and the pool one after the other.
    Address pool = klass_pool(vm, klass).address;
    for (guint i = 0; i < methods->len; i++)
        if (g_array_index(methods, Method, i).pool.address != pool)
            reader_fault(vm->reader, "%s is being redefined", klass->name);
    methods_reorder(vm, klass, methods);
    return methods;
}

bool method_is_overpass(const Method *method) {
    return method->tables & IS_OVERPASS;
}

bool method_is_compiled(Vm *vm, const Method *method) {
    return metadata_pointer(vm, method->address, metadata_offsets(vm)->method.code) != 0;
}

// CompressedLineNumberReadStream (oops/method.cpp), in every JDK: a byte holds two small steps, of bci and line, and
// larger ones follow an escape.
static bool line_next(Stream *stream, const Method *method, LineEntry *entry) {
    enum { ESCAPE = 0xff, LINE_BITS = 3 };
    uint8_t steps =
        method->tables & HAS_LINES && stream->at < method->end ? read_u8(stream->vm->reader, stream->at++) : 0;
    entry->bci += steps == ESCAPE ? (uint16_t)stream_signed(stream) : steps >> LINE_BITS;
    entry->line += steps == ESCAPE ? (uint16_t)stream_signed(stream) : steps % (1 << LINE_BITS);
    return steps != 0;
}

int method_line_at(Vm *vm, const Method *method, uint32_t bci) {
    Stream stream = {vm, method->code + method->code_size};
    int line = -1;
    uint16_t nearest = 0;
    for (LineEntry entry = {0}; line_next(&stream, method, &entry);) {
        if (entry.bci == bci)
            return entry.line;
        if (entry.bci < bci && entry.bci >= nearest) {
            nearest = entry.bci;
            line = entry.line;
        }
    }
    return line;
}

GArray *method_lines(Vm *vm, const Method *method) {
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(LineEntry));
    Stream stream = {vm, method->code + method->code_size};
    for (LineEntry entry = {0}; line_next(&stream, method, &entry);)
        g_array_append_val(lines, entry);
    return lines;
}

// Where the pointers to the kinds of annotations before this one start, counting back from the end.
static Address annotations_start(const Method *method, AnnotationKind kind) {
    unsigned present = method->tables / HAS_FIRST_ANNOTATIONS % (1U << kind);
    return method->end - (Address)WORD_BYTES * __builtin_popcount(present);
}

Address method_annotations(Vm *vm, const Method *method, AnnotationKind kind) {
    if (!(method->tables & HAS_FIRST_ANNOTATIONS << kind))
        return 0;
    return read_address(vm->reader, annotations_start(method, kind) - WORD_BYTES);
}

uint16_t method_signature_index(Vm *vm, const Method *method) {
    if (!(method->tables & HAS_SIGNATURE))
        return 0;
    return read_u16(vm->reader, annotations_start(method, ANNOTATION_KINDS) - sizeof(uint16_t));
}

// A ConstMethod (oops/constMethod.hpp) ends with its tables, its signature and its annotations, in every JDK. Each
// table has its length at its end.
static GArray *table_read(Vm *vm, const Method *method, uint16_t wanted) {
    static const struct {
        uint16_t flag, item_bytes;
    } tables[] = {{HAS_PARAMETERS, sizeof(MethodParameter)},
                  {HAS_THROWS, sizeof(uint16_t)},
                  {HAS_HANDLERS, sizeof(ExceptionHandler)},
                  {HAS_LOCALS, sizeof(LocalVariable)}};
    Address at = annotations_start(method, ANNOTATION_KINDS) - (method->tables & HAS_SIGNATURE ? sizeof(uint16_t) : 0);
    for (size_t i = 0;; i++) {
        uint16_t count = 0;
        if (method->tables & tables[i].flag) {
            count = read_u16(vm->reader, at - sizeof count);
            at -= sizeof count + (Address)count * tables[i].item_bytes;
        }
        if (at < method->code + method->code_size)
            reader_fault(vm->reader, "the tables of the Method at " ADDRESS_FORMAT " overlap its code",
                         method->address);
        if (tables[i].flag == wanted)
            return metadata_items_read(vm, at, count, tables[i].item_bytes);
    }
}

GArray *method_locals(Vm *vm, const Method *method) {
    return table_read(vm, method, HAS_LOCALS);
}

GArray *method_handlers(Vm *vm, const Method *method) {
    return table_read(vm, method, HAS_HANDLERS);
}

GArray *method_throws(Vm *vm, const Method *method) {
    return table_read(vm, method, HAS_THROWS);
}

GArray *method_parameters(Vm *vm, const Method *method) {
    return method->tables & HAS_PARAMETERS ? table_read(vm, method, HAS_PARAMETERS) : NULL;
}

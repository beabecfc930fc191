// How this VM lays out objects and classes, resolved once at attach.
#pragma once

#include "backends/hotspot/binding.h"
#include "model/mark.h"

typedef enum {
    HEADER_NARROW,  // mark word, then a 4-byte klass
    HEADER_WIDE,    // mark word, then an 8-byte klass
    HEADER_COMPACT, // the klass is in the mark word
} HeaderFormat;

// How many of its ancestors a Klass lists in Klass::_primary_supers.
enum { PRIMARY_SUPERS = 8 };

// Where an object's header ends, which is where an array keeps its length.
static inline unsigned header_bytes(HeaderFormat format) {
    return format == HEADER_COMPACT ? 8 : format == HEADER_NARROW ? 12 : 16;
}

typedef struct {
    bool compressed;
    Address base; // base and shift are 0 unless compressed
    unsigned shift;
} PointerEncoding;

static inline Address pointer_decode(const PointerEncoding *encoding, uint64_t stored) {
    return stored ? encoding->base + (stored << encoding->shift) : 0;
}

// Where the collector keeps an object's age.
typedef enum {
    AGE_IN_HEADER,
    AGE_NOWHERE,
    AGE_IN_REGION,
    AGE_IN_BOTH, // the header has the age at which the object was last copied, and its region has aged since
} Ageing;

// Offsets within the VM's structures, and addresses of its statics. ABSENT where a VM has no such thing.
typedef struct {
    uint64_t major_version, release, java_command;
    uint64_t oop_base, oop_shift, klass_base, klass_shift;
    uint64_t collected_heap, object_klass, vm_symbols;
    struct {
        uint64_t layout_helper, name, super, java_mirror, loader_data, primary_supers;
        uint64_t next_link, subklass, next_sibling, kind, reference_array_kind, flat_array_kind;
    } klass;
    struct {
        uint64_t constants, fields, field_stream, access_flags, init_state;
    } instance_klass;
    struct {
        uint64_t length, body;
    } symbol;
    struct {
        uint64_t head, next, klasses, class_loader;
    } loader_data;
    struct {
        uint64_t klass, oop_size; // statics that hold offsets
    } mirror;
    struct {
        uint64_t region, start, words;
    } reserved;
    struct {
        uint64_t slow_path, header_shift, header_mask, type_shift, type_mask, size_shift, size_mask;
    } layout_helper;
    uint64_t pool_bytes, bottom_klass;
} CoreOffsets;

typedef struct {
    unsigned major; // 8, 11, 17...
    char *version;  // as java.version has it: "25.0.3", "1.8.0_472"
    bool is_oopvm;
    HeaderFormat header;
    MarkFormat mark;
    Ageing ageing;
    PointerEncoding oops, klasses;
    unsigned reference_bytes, alignment;
    unsigned mirror_klass_offset, mirror_size_offset; // of the fields that the VM injects into java.lang.Class
    bool mirror_in_handle, loader_in_handle;          // an OopHandle, where older VMs hold the oop itself
    unsigned unsigned5_excluded;                      // byte values that compressed streams leave out
    bool flattens_values;                             // value objects may lie inside their holders (JEP 401)
    CoreOffsets at;
} Dialect;

// Fills vm->dialect from the schema and the flags. ERROR_STARTING until the VM has a heap and its first classes.
bool dialect_resolve(Vm *vm, GError **error);

// True if the exported field is a handle to an object, and false if it is the object's address.
bool dialect_field_is_handle(Vm *vm, const char *field);

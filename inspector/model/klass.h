// Klasses: what the VM knows of a class. They are read on first use and kept for one attempt (see instant.h).
#pragma once

#include "model/basic_type.h"
#include "model/vm.h"

typedef enum {
    KLASS_INSTANCE,
    KLASS_MIRROR,      // java.lang.Class, whose instances also hold a class's statics
    KLASS_STACK_CHUNK, // a virtual thread's frames follow its fields
    KLASS_ARRAY,
} KlassKind;

typedef struct {
    Address address;
    uint32_t index; // from 0, in the order of first use: for flat tables
    KlassKind kind;
    const char *name;     // "java.util.HashMap$Node", "byte[]"
    uint32_t fixed_bytes; // an instance's fields with their padding, or all of an array before its elements
    BasicType element_type;
    uint32_t element_bytes; // 0 unless an array
    uint32_t size_offset;   // of the int field on which a mirror's or a stack chunk's size depends
    bool is_filler;         // the collector's own class for gaps in the heap
    bool is_flat_array;     // its elements are value objects, not references; only its size can be read
    Address super;          // 0 for java.lang.Object
    Address loader_data;    // 0 where an array of primitives has none
    GArray *fields;         // see fields.h
} Klass;

KlassCache *klass_cache_new(void);
void klass_cache_clear(KlassCache *cache);
void klass_cache_free(KlassCache *cache);

// A copy of the text that lives as long as the Klasses.
const char *klass_cache_keep(KlassCache *cache, const GString *text);

// NULL if no Klass lies at the address. It leaves no fault.
const Klass *klass_probe(Vm *vm, Address address);
// The same for an address that should hold one, though it may be younger than the reader's pages, which it then drops.
const Klass *klass_probe_afresh(Vm *vm, Address address);
// As klass_probe, with a fault in place of silence.
const Klass *klass_at(Vm *vm, Address address);
// The Klass if it has been read already.
const Klass *klass_if_known(const Vm *vm, Address address);

// Since JDK 28 an array's header names a RefArrayKlass or FlatArrayKlass, which refines the ObjArrayKlass of the same
// name and mirror. oopscope shows the refined one alone. This gives the other, or 0 for a Klass that refines none.
Address klass_refined_from(Vm *vm, Address klass);

// Refuses the attempt, naming the array class or the field.
void flat_values_refuse(Vm *vm, const char *holder);

uint32_t klass_count(const Vm *vm);
const Klass *klass_by_index(const Vm *vm, uint32_t index);

// NULL for java.lang.Object.
const Klass *klass_super(Vm *vm, const Klass *klass);
// True for the named class and its subclasses.
bool klass_extends(Vm *vm, const Klass *klass, const char *name);
// The address of its java.lang.Class object.
Address klass_mirror(Vm *vm, const Klass *klass);

// Longer chains of superclasses are taken for damage.
enum { MAX_CLASS_DEPTH = 4096 };

// Appends a Symbol's text as UTF-8.
void symbol_append(Vm *vm, Address symbol, GString *out);
// The same as a string that lives as long as the Klasses.
const char *symbol_text(Vm *vm, Address symbol);

#define LOST_NAME "(lost)"

// Stands for the class of an object that a truncated file has lost: java.lang.Object under that name. May be NULL.
const Klass *klass_of_the_lost(Vm *vm);

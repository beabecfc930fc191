// What the VM keeps of a class beyond its fields and methods: attributes, supertypes and dispatch tables.
#pragma once

#include "backends/hotspot/metadata/pool.h"

// "loaded", "linked", "initializing", "initialized" or "failed"; NULL for an array.
const char *klass_state(Vm *vm, const Klass *klass);
// "class", "interface", "annotation", "enum", "record" or "array".
const char *klass_kind_name(Vm *vm, const Klass *klass);

// Of an instance class. An index or an address is 0 where the class, or this VM, has no such thing.
typedef struct {
    Pool pool;
    uint16_t major_version, minor_version;
    uint16_t source_file_index, signature_index;
    Address inner_classes;   // Array<u2>: four for each inner class, then two for an enclosing method, or zeros
    Address annotations;     // see attributes.h
    Address debug_extension; // a C string
    Address class_file;      // Array<u1>: oopvm keeps the file whole
} ClassInfo;

ClassInfo class_info_read(Vm *vm, const Klass *klass);

// As ClassOps.interfaces.
GPtrArray *klass_interfaces(Vm *vm, const Klass *klass, bool inherited);

// The class of an array's elements; NULL if they are primitive.
const Klass *klass_element(Vm *vm, const Klass *array);

// Where the InstanceKlass ends, with the three tables below.
Address instance_klass_end(Vm *vm, const Klass *klass);

// The Address of the Method in each slot, which is 0 until the class is linked.
GArray *klass_vtable(Vm *vm, const Klass *klass);

typedef struct {
    const Klass *interface;
    uint32_t slot; // within the interface's part
    Address method;
} ItableSlot;

GArray *klass_itable(Vm *vm, const Klass *klass);

// Of OopMapBlock.
GArray *klass_oop_map(Vm *vm, const Klass *klass);

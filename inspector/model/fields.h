// The fields that a class declares, and where they lie.
#pragma once

#include "model/klass.h"

enum { ACCESS_STATIC = 0x8, ACCESS_FINAL_FIELD = 0x10 };
enum { ACCESS_SYNCHRONIZED = 0x20, ACCESS_NATIVE = 0x100, ACCESS_INTERFACE = 0x200, ACCESS_ABSTRACT = 0x400 };

typedef struct {
    const char *name;
    const char *descriptor; // "I", "Ljava/lang/String;"
    const Klass *holder;
    BasicType type;
    uint32_t offset; // in an instance, or for a static in the holder's mirror
    uint32_t bytes;
    uint16_t access;
    bool injected; // added by the VM, and unknown to reflection
    bool is_flat;  // it holds a value object in place, which cannot be read
    // Indices into the holder's constant pool, for a field that is not injected. The last two are 0 for none.
    uint16_t name_index, descriptor_index, initial_value_index, generic_signature_index;
} Field;

static inline bool field_is_static(const Field *field) {
    return field->access & ACCESS_STATIC;
}

// The Fields that the class itself declares, in their order. They live as long as the Klass.
const GArray *klass_fields(Vm *vm, const Klass *klass);

// The nearest field of that name in the class or a superclass, static or not; NULL if there is none.
const Field *field_find(Vm *vm, const Klass *klass, const char *name);

// Pointers to the Fields of an instance, inherited ones too, or to the class's own statics; by offset.
GPtrArray *klass_instance_fields(Vm *vm, const Klass *klass);
GPtrArray *klass_static_fields(Vm *vm, const Klass *klass);

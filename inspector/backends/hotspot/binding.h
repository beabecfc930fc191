// How a decoder says what it needs from the VM's tables, so that a VM that differs is refused and not misread.
#pragma once

#include "backends/hotspot/schema.h"

typedef struct Vm Vm;

// One uint64_t member of a struct, and what fills it. `names` holds the names that one thing has had, separated by
// '|', and the first that the VM has counts:
//
//   "Klass::_name"                     the offset of a field that is at least a word wide, or a constant's value
//   "u4 Klass::_layout_helper"         the offset of a field of which this many bytes are read: u1, u2 or u4
//   "static Universe::_collectedHeap"  the address of a static field; a width may follow the first word
//   "sizeof Klass"                     the size of a type
//   "flag UseTLAB"                     the value of a -XX flag
//
// A field that is exported in another shape fails the binding, as does one that is missing. A leading '?' gives ABSENT
// for a missing one. That is for what newer JDKs have replaced with something that is bound with SINCE, and for what
// only oopvm has.
typedef struct {
    size_t member;
    const char *names;
} Binding;

// A prefix for a name that a JDK has added: it may be ABSENT before that JDK, and never in a later one.
#define SINCE(jdk) "?" #jdk ":"

// A prefix for a name that a JDK has dropped: it may be ABSENT only after the last JDK that has it.
#define UNTIL(jdk) "?-" #jdk ":"

// A binding for a constant that the code has built in, for speed or because a file format fixes it. It fails if the VM
// exports another value.
#define EXPECT(value, names) \
    { (size_t)(value), "=" names }

// Declares a table that ends with {0}. All lie in one section, in which a unit test finds them.
#define BINDINGS(name) static const Binding name[] __attribute__((section("vm_bindings"), aligned(sizeof(Binding))))
extern const Binding bindings_start[] __asm__("__start_vm_bindings"), bindings_end[] __asm__("__stop_vm_bindings");

// Fills the struct. Fails with ERROR_UNSUPPORTED, naming what the VM lacks.
bool vm_bind(Vm *vm, const Binding *bindings, void *offsets, GError **error);

// The offsets that one decoder needs, resolved on first use, so that a VM that lacks one loses that decoder alone.
typedef struct {
    size_t size;
    const Binding *bindings;                            // optional
    bool (*finish)(Vm *vm, void *part, GError **error); // optional: works out the rest, after the bindings
} PartType;

// The part, which lives as long as the VM and holds nothing to free. NULL on error. If the VM lacks something that the
// part needs, the attempt is refused by that name, whatever the caller does with the error.
const void *vm_part(Vm *vm, const PartType *type, GError **error);
// As vm_part, but leaves a fault on the reader in place of an error.
const void *vm_part_or_fault(Vm *vm, const PartType *type);
// As vm_part, for a caller whose result is complete without the part, so the attempt is not refused.
const void *vm_optional_part(Vm *vm, const PartType *type, GError **error);

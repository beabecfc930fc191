// Methods and their tables. Nothing here is cached: a caller that meets one method often keeps what it has read.
#pragma once

#include "backends/hotspot/metadata/pool.h"
#include "model/fields.h"

typedef struct {
    Address address;  // the Method
    Address constant; // its ConstMethod
    const Klass *holder;
    Pool pool;                     // not the holder's, if the class has been redefined since
    const char *name, *descriptor; // they live as long as the Klasses
    uint16_t name_index, descriptor_index;
    uint16_t access; // as in the class file
    uint16_t max_stack, max_locals;
    uint16_t parameter_slots; // with the receiver
    uint16_t code_size;       // 0 if it is abstract or native
    Address code;             // of bci 0
    uint16_t tables;          // which tables follow the code
    Address end;              // of the ConstMethod
} Method;

// False if no Method lies at the address. It leaves no fault.
bool method_probe(Vm *vm, Address address, Method *method);
// As method_probe, but a failure leaves a fault on the reader.
bool method_read(Vm *vm, Address address, Method *method);

// The Methods that a class declares, in the class file's order as far as the VM remembers it.
GArray *klass_methods(Vm *vm, const Klass *klass);

// True for a method that the VM made up, to throw AbstractMethodError or the like.
bool method_is_overpass(const Method *method);

// True while calls go to compiled code.
bool method_is_compiled(Vm *vm, const Method *method);

typedef struct {
    uint16_t bci, line;
} LineEntry;

// The indices in these are into Method.pool.
typedef struct {
    uint16_t start, length, name_index, descriptor_index;
    uint16_t signature_index; // 0 unless its type is generic
    uint16_t slot;
} LocalVariable;

typedef struct {
    uint16_t start, end, handler;
    uint16_t class_index; // 0 catches everything
} ExceptionHandler;

typedef struct {
    uint16_t name_index, access;
} MethodParameter;

// -1 if the method has no line table.
int method_line_at(Vm *vm, const Method *method, uint32_t bci);

// Each is empty where the method has no such table.
GArray *method_lines(Vm *vm, const Method *method);      // of LineEntry
GArray *method_locals(Vm *vm, const Method *method);     // of LocalVariable
GArray *method_handlers(Vm *vm, const Method *method);   // of ExceptionHandler
GArray *method_throws(Vm *vm, const Method *method);     // of uint16_t: class entries
GArray *method_parameters(Vm *vm, const Method *method); // of MethodParameter; NULL if there is no table

// The pool index of the generic signature, or 0.
uint16_t method_signature_index(Vm *vm, const Method *method);

typedef enum {
    ANNOTATIONS_METHOD,
    ANNOTATIONS_PARAMETERS,
    ANNOTATIONS_TYPES,
    ANNOTATIONS_DEFAULT,
    ANNOTATION_KINDS
} AnnotationKind;

// The Array<u1> with the attribute's bytes, or 0.
Address method_annotations(Vm *vm, const Method *method, AnnotationKind kind);

// The code_size bytes as the class file had them: HotSpot's own opcodes, breakpoints and cache indices are undone. Each
// instruction decodes (see opcodes.h), and each pool operand has a fitting tag. NULL if there is no code, or with a
// fault. The caller frees it.
uint8_t *method_bytecode(Vm *vm, const Method *method);

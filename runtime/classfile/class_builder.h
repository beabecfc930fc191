// Assembles the small classes that implement invokedynamic call sites.
#pragma once

#include "bytecode.h"

typedef struct class_builder ClassBuilder;

// A final, synthetic subclass of Object.
struct class_builder *class_builder_new(const char *name);
void class_builder_free(struct class_builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassBuilder, class_builder_free)

const char *class_builder_name(const struct class_builder *builder);
// Adding an interface twice is harmless.
void class_builder_add_interface(struct class_builder *builder, const char *name);
void class_builder_add_field(struct class_builder *builder, uint16_t access, const char *name, const char *descriptor);

// Adds a method whose code, unless it is native, is all that has been emitted since the last one. Its only locals
// are its arguments.
void class_builder_add_method(struct class_builder *builder, uint16_t access, const char *name, const char *descriptor,
                              unsigned max_stack);

// Returns the class file. If the class exceeds the format's limits, the parser refuses the file.
GBytes *class_builder_finish(struct class_builder *builder);

void emit_opcode(struct class_builder *builder, enum opcode opcode);
void emit_int(struct class_builder *builder, int32_t value);
void emit_string(struct class_builder *builder, const char *text);
// Both take a field descriptor, which other text may follow.
void emit_load(struct class_builder *builder, const char *type, unsigned local);
void emit_return(struct class_builder *builder, const char *type);
// new, checkcast or instanceof.
void emit_class(struct class_builder *builder, enum opcode opcode, const char *name);
// A field access or a call. The tag of a call's constant follows from its opcode.
void emit_member(struct class_builder *builder, enum opcode opcode, const char *class_name, const char *name,
                 const char *descriptor);
void emit_reference(struct class_builder *builder, enum opcode opcode, enum pool_tag tag,
                    struct member_reference member);

// A forward branch, which emit_label later aims at the next instruction. The operand stack must be empty there.
unsigned emit_branch(struct class_builder *builder, enum opcode opcode);
void emit_label(struct class_builder *builder, unsigned branch);

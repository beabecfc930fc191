// The toString, hashCode and equals of a record.
#include "interp/bootstrap.h"

#define BUILDER_CLASS "java/lang/StringBuilder"

enum { FIRST_COMPONENT = 2, MAX_STACK = 6 };

struct record {
    struct class_builder *builder;
    const char *class_name;
    GArray *components; // of struct member_reference
};

static struct member_reference component_at(const struct record *record, unsigned index) {
    return g_array_index(record->components, struct member_reference, index);
}

// Pushes a component of `this` (local 0) or of the other record (local 1).
static void emit_component(const struct record *record, unsigned local, struct member_reference field) {
    emit_load(record->builder, OBJECT_TYPE, local);
    if (local == 1)
        emit_class(record->builder, OP_CHECKCAST, record->class_name);
    emit_member(record->builder, OP_GETFIELD, field.class_name, field.name, field.descriptor);
}

static void emit_append(struct class_builder *builder, const char *type) {
    g_autofree char *parameters = text_conversion_parameters(type);
    g_autofree char *descriptor = g_strconcat(parameters, "L" BUILDER_CLASS ";", NULL);
    emit_member(builder, OP_INVOKEVIRTUAL, BUILDER_CLASS, "append", descriptor);
}

static void emit_to_string(const struct record *record, const struct class_file *file) {
    struct class_builder *builder = record->builder;
    const char *slash = strrchr(file->name, '/');
    g_autofree char *opening = g_strconcat(file->inner_name ?: slash ? slash + 1 : file->name, "[", NULL);
    emit_class(builder, OP_NEW, BUILDER_CLASS);
    emit_opcode(builder, OP_DUP);
    emit_string(builder, opening);
    emit_member(builder, OP_INVOKESPECIAL, BUILDER_CLASS, "<init>", "(" STRING_TYPE ")V");
    for (unsigned i = 0; i < record->components->len; i++) {
        struct member_reference field = component_at(record, i);
        g_autofree char *label = g_strconcat(i ? ", " : "", field.name, "=", NULL);
        emit_string(builder, label);
        emit_member(builder, OP_INVOKEVIRTUAL, BUILDER_CLASS, "append", "(" STRING_TYPE ")L" BUILDER_CLASS ";");
        emit_component(record, 0, field);
        emit_append(builder, field.descriptor);
    }
    emit_int(builder, ']');
    emit_append(builder, "C");
    emit_member(builder, OP_INVOKEVIRTUAL, BUILDER_CLASS, "toString", "()" STRING_TYPE);
    emit_return(builder, STRING_TYPE);
}

static void emit_hash_code(const struct record *record) {
    struct class_builder *builder = record->builder;
    emit_int(builder, 0);
    for (unsigned i = 0; i < record->components->len; i++) {
        struct member_reference field = component_at(record, i);
        const char descriptor[] = {'(', *field.descriptor, ')', 'I', '\0'};
        emit_int(builder, 31);
        emit_opcode(builder, OP_IMUL);
        emit_component(record, 0, field);
        if (type_is_reference(field.descriptor))
            emit_member(builder, OP_INVOKESTATIC, "java/util/Objects", "hashCode", "(" OBJECT_TYPE ")I");
        else if (strchr("ZJFD", *field.descriptor))
            emit_member(builder, OP_INVOKESTATIC, box_of_primitive(*field.descriptor)->class_name, "hashCode",
                        descriptor);
        emit_opcode(builder, OP_IADD);
    }
    emit_return(builder, "I");
}

// Returns `result` unless the branch is taken.
static void emit_return_unless(struct class_builder *builder, enum opcode branch, bool result) {
    unsigned jump = emit_branch(builder, branch);
    emit_int(builder, result);
    emit_return(builder, "Z");
    emit_label(builder, jump);
}

// Compares the two values on the stack, and returns the branch that is taken if they are equal.
static enum opcode emit_comparison(struct class_builder *builder, const char *type) {
    if (type_is_reference(type)) {
        emit_member(builder, OP_INVOKESTATIC, "java/util/Objects", "equals", "(" OBJECT_TYPE OBJECT_TYPE ")Z");
        return OP_IFNE;
    }
    if (*type == 'J')
        emit_opcode(builder, OP_LCMP);
    else if (*type == 'F' || *type == 'D')
        emit_member(builder, OP_INVOKESTATIC, box_of_primitive(*type)->class_name, "compare",
                    *type == 'F' ? "(FF)I" : "(DD)I");
    else
        return OP_IF_ICMPEQ;
    return OP_IFEQ;
}

static void emit_equals(const struct record *record) {
    struct class_builder *builder = record->builder;
    emit_load(builder, OBJECT_TYPE, 0);
    emit_load(builder, OBJECT_TYPE, 1);
    emit_return_unless(builder, OP_IF_ACMPNE, true);
    emit_load(builder, OBJECT_TYPE, 1);
    emit_class(builder, OP_INSTANCEOF, record->class_name);
    emit_return_unless(builder, OP_IFNE, false);
    for (unsigned i = 0; i < record->components->len; i++) {
        struct member_reference field = component_at(record, i);
        emit_component(record, 0, field);
        emit_component(record, 1, field);
        emit_return_unless(builder, emit_comparison(builder, field.descriptor), false);
    }
    emit_int(builder, true);
    emit_return(builder, "Z");
}

bool generate_record_method(struct call_site *site) {
    g_autoptr(GArray) components = g_array_new(false, false, sizeof(struct member_reference));
    struct record record = {site->builder, site->file->name, components};
    for (unsigned i = FIRST_COMPONENT; i < site->bootstrap->argument_count; i++) {
        const struct constant *getter = bootstrap_argument(site->file, site->bootstrap, i, CONSTANT_METHOD_HANDLE);
        if (!getter || getter->first != REF_GET_FIELD)
            return false;
        struct member_reference field = class_file_member(site->file, getter->second);
        g_array_append_val(components, field);
    }
    if (g_str_equal(site->name, "toString"))
        emit_to_string(&record, site->file);
    else if (g_str_equal(site->name, "hashCode"))
        emit_hash_code(&record);
    else if (g_str_equal(site->name, "equals"))
        emit_equals(&record);
    else
        return false;
    call_site_finish(site, MAX_STACK);
    return true;
}

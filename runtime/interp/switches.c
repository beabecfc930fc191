// Switches on patterns. The call site takes a value and a label to restart from, and returns the index of the first
// label from there on that matches: -1 for null, and the number of labels if none does.
#include "interp/bootstrap.h"

enum { VALUE = 0, RESTART = 1, MAX_STACK = 2 };

// The branches that give up on the current label.
struct misses {
    unsigned branches[4];
    unsigned count;
};

static void emit_miss(struct class_builder *builder, struct misses *misses, enum opcode branch) {
    misses->branches[misses->count++] = emit_branch(builder, branch);
}

// Gives up unless the value is of a class.
static void emit_class_test(struct class_builder *builder, struct misses *misses, const char *class_name) {
    emit_load(builder, OBJECT_TYPE, VALUE);
    emit_class(builder, OP_INSTANCEOF, class_name);
    emit_miss(builder, misses, OP_IFEQ);
}

static void emit_accessor(struct class_builder *builder, const char *class_name, const char *name,
                          const char *descriptor) {
    emit_load(builder, OBJECT_TYPE, VALUE);
    emit_class(builder, OP_CHECKCAST, class_name);
    emit_member(builder, OP_INVOKEVIRTUAL, class_name, name, descriptor);
}

// Gives up unless the value, or its name if it is of an enum, is a text.
static void emit_text_test(struct class_builder *builder, struct misses *misses, const char *text, bool is_enum) {
    emit_string(builder, text);
    if (is_enum)
        emit_accessor(builder, "java/lang/Enum", "name", "()" STRING_TYPE);
    else
        emit_load(builder, OBJECT_TYPE, VALUE);
    emit_member(builder, OP_INVOKEVIRTUAL, "java/lang/String", "equals", "(" OBJECT_TYPE ")Z");
    emit_miss(builder, misses, OP_IFEQ);
}

static void emit_number_test(struct class_builder *builder, struct misses *misses, int32_t number, bool is_char) {
    const char *class_name = is_char ? "java/lang/Character" : "java/lang/Number";
    emit_class_test(builder, misses, class_name);
    emit_accessor(builder, class_name, is_char ? "charValue" : "intValue", is_char ? "()C" : "()I");
    emit_int(builder, number);
    emit_miss(builder, misses, OP_IF_ICMPNE);
}

// An argument of a dynamic constant that stands for `factory_class.of(...)`, or NULL.
static const struct constant *factory_argument(const struct class_file *file, const struct constant *dynamic,
                                               const char *factory_class, unsigned number, enum pool_tag tag) {
    const struct bootstrap_info *bootstrap = &file->bootstraps[dynamic->first];
    const struct constant *factory = bootstrap_argument(file, bootstrap, 0, CONSTANT_METHOD_HANDLE);
    if (!factory || !g_str_equal(class_file_member(file, factory->second).class_name, factory_class))
        return NULL;
    return bootstrap_argument(file, bootstrap, number + 1, tag);
}

// javac spells a qualified enum constant as EnumDesc.of(ClassDesc.of("a.Colour"), "RED").
static bool emit_enum_constant_test(struct call_site *site, struct misses *misses, const struct constant *label) {
    const struct constant *type = factory_argument(site->file, label, "java/lang/Enum$EnumDesc", 0, CONSTANT_DYNAMIC);
    const struct constant *name = factory_argument(site->file, label, "java/lang/Enum$EnumDesc", 1, CONSTANT_STRING);
    const struct constant *dotted =
        type ? factory_argument(site->file, type, "java/lang/constant/ClassDesc", 0, CONSTANT_STRING) : NULL;
    if (!name || !dotted)
        return false;
    g_autofree char *class_name = g_strdelimit(g_strdup(dotted->text), ".", '/');
    emit_class_test(site->builder, misses, class_name);
    emit_text_test(site->builder, misses, name->text, true);
    return true;
}

static void emit_result_and_misses(struct class_builder *builder, struct misses *misses, int32_t result) {
    emit_int(builder, result);
    emit_return(builder, "I");
    while (misses->count > 0)
        emit_label(builder, misses->branches[--misses->count]);
}

static void emit_restart_test(struct class_builder *builder, struct misses *misses, int32_t index) {
    emit_load(builder, "I", RESTART);
    emit_int(builder, index);
    emit_miss(builder, misses, OP_IF_ICMPGT);
}

static bool generate_switch(struct call_site *site, bool is_enum) {
    struct class_builder *builder = site->builder;
    struct misses misses = {0};
    emit_load(builder, OBJECT_TYPE, VALUE);
    emit_miss(builder, &misses, OP_IFNONNULL);
    emit_result_and_misses(builder, &misses, -1);
    for (int32_t i = 0; i < site->bootstrap->argument_count; i++) {
        const struct constant *label = &site->file->constants[site->bootstrap->arguments[i]];
        emit_restart_test(builder, &misses, i);
        if (label->tag == CONSTANT_CLASS) {
            emit_class_test(builder, &misses, label->text);
        } else if (label->tag == CONSTANT_STRING) {
            emit_text_test(builder, &misses, label->text, is_enum);
        } else if (label->tag == CONSTANT_INTEGER) {
            emit_number_test(builder, &misses, (int32_t)label->bits, false);
            emit_result_and_misses(builder, &misses, i);
            emit_restart_test(builder, &misses, i);
            emit_number_test(builder, &misses, (int32_t)label->bits, true);
        } else if (label->tag != CONSTANT_DYNAMIC || !emit_enum_constant_test(site, &misses, label)) {
            return false;
        }
        emit_result_and_misses(builder, &misses, i);
    }
    emit_result_and_misses(builder, &misses, site->bootstrap->argument_count);
    call_site_finish(site, MAX_STACK);
    return true;
}

bool generate_type_switch(struct call_site *site) {
    return generate_switch(site, false);
}

bool generate_enum_switch(struct call_site *site) {
    return generate_switch(site, true);
}

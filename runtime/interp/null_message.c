// The message of a NullPointerException, worked out from the bytecode that threw it.
#include "classfile/descriptor.h"
#include "interp/internal.h"

enum { MAX_EXPRESSION_DEPTH = 5 };

static struct bytecode bytecode_at(const struct java_method *method, unsigned bci) {
    struct bytecode bytecode;
    bytecode_decode(method->info, bci, &bytecode);
    return bytecode;
}

static struct member_reference member_of(const struct java_method *method, const struct bytecode *bytecode) {
    return class_file_member(method->holder->file, bytecode->index);
}

// Whether the bytecode leaves a value of its own making on top of the stack.
static bool has_result(const struct java_method *method, const struct bytecode *bytecode) {
    enum opcode opcode = bytecode->opcode;
    if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC)
        return *descriptor_result(member_of(method, bytecode).descriptor) != 'V';
    if (opcode_effect(opcode))
        return *descriptor_result(opcode_effect(opcode)) != 'V';
    return !(opcode >= OP_ISTORE && opcode <= OP_POP2) && opcode != OP_IINC && opcode != OP_PUTFIELD &&
           opcode != OP_PUTSTATIC && opcode != OP_CHECKCAST;
}

// Finds the bytecode that pushed the operand at `position`, as it is before `bci`. False if there is no single one.
static bool find_producer(const struct java_method *method, unsigned bci, unsigned position, struct bytecode *found) {
    while (bci > 0) {
        const struct flow_point *after = &method->points[bci];
        while (!method->points[--bci].is_instruction)
            ;
        *found = bytecode_at(method, bci);
        if (!opcode_falls_through(found->opcode)) {
            if (after->depth == position + 1 && method->points[bci].depth <= position)
                return false;
        } else if (found->opcode >= OP_DUP && found->opcode <= OP_SWAP) {
            struct duplication shape = opcode_duplication(found->opcode);
            unsigned bottom = method->points[bci].depth - (found->opcode == OP_SWAP ? 2 : shape.count + shape.skip);
            if (found->opcode == OP_SWAP && position >= bottom)
                position = 2 * bottom + 1 - position;
            else if (position >= bottom)
                position = position < bottom + shape.count ? position + shape.skip : position - shape.count;
        } else if (after->depth == position + 1 && has_result(method, found)) {
            return !after->is_join;
        }
    }
    return false;
}

// HotSpot drops the package of these two.
static void append_type_names(GString *text, const char *names) {
    g_auto(GStrv) parts = g_strsplit(names, ", ", -1);
    for (char **part = parts; *part; part++) {
        bool is_common = g_str_has_prefix(*part, "java.lang.Object") || g_str_has_prefix(*part, "java.lang.String");
        g_string_append_printf(text, "%s%s", part == parts ? "" : ", ", *part + (is_common ? strlen("java.lang.") : 0));
    }
}

static void append_class_name(GString *text, const char *name) {
    g_autofree char *dotted = class_name_dotted(name);
    bool is_common = g_str_equal(dotted, "java.lang.Object") || g_str_equal(dotted, "java.lang.String");
    g_string_append(text, dotted + (is_common ? strlen("java.lang.") : 0));
}

static void append_method(GString *text, struct member_reference callee) {
    g_autofree char *parameters = descriptor_source_parameters(callee.descriptor);
    append_class_name(text, callee.class_name);
    g_string_append_printf(text, ".%s(", callee.name);
    append_type_names(text, parameters);
    g_string_append_c(text, ')');
}

// The number, from 1, of the parameter that a local still holds, or 0.
static unsigned parameter_number(const struct java_method *method, const struct bytecode *load) {
    for (struct bytecode earlier = {0}; earlier.next_bci < load->bci;) {
        earlier = bytecode_at(method, earlier.next_bci);
        if (earlier.opcode >= OP_ISTORE && earlier.opcode <= OP_ASTORE && earlier.index == load->index)
            return 0;
    }
    unsigned slot = !(method->info->access & ACC_STATIC);
    unsigned number = 1;
    for (const char *type = method->info->descriptor + 1; *type != ')'; type = type_end(type), number++) {
        if (slot == load->index)
            return number;
        slot += type_slots(type);
    }
    return 0;
}

static void append_local(GString *text, const struct java_method *method, const struct bytecode *load) {
    const struct method_info *info = method->info;
    for (uint32_t i = 0; i < info->variable_count; i++) {
        const struct local_entry *local = &info->variables[i];
        if (local->slot == load->index && load->bci >= local->start_bci &&
            load->bci <= (uint32_t)local->start_bci + local->length) {
            g_string_append(text, method->holder->file->constants[local->name_index].text);
            return;
        }
    }
    if (load->index == 0 && !(info->access & ACC_STATIC))
        g_string_append(text, "this");
    else if (parameter_number(method, load))
        g_string_append_printf(text, "<parameter%u>", parameter_number(method, load));
    else
        g_string_append_printf(text, "<local%u>", load->index);
}

// Appends the source expression of an operand, or nothing if it is too complex.
static bool append_operand(GString *text, const struct java_method *method, unsigned bci, unsigned position,
                           unsigned nesting) {
    struct bytecode source;
    if (nesting == MAX_EXPRESSION_DEPTH || !find_producer(method, bci, position, &source))
        return false;
    position = method->points[source.next_bci].depth - 1; // where its own first operand was
    switch (source.opcode) {
    case OP_ACONST_NULL:
        g_string_append(text, "null");
        return true;
    case OP_SIPUSH:
        g_string_append_printf(text, "%d", source.value);
        return true;
    case OP_ILOAD:
    case OP_ALOAD:
        append_local(text, method, &source);
        return true;
    case OP_IALOAD:
    case OP_AALOAD:
        if (!append_operand(text, method, source.bci, position, nesting + 1))
            g_string_append(text, "<array>");
        g_string_append_c(text, '[');
        if (!append_operand(text, method, source.bci, position + 1, nesting + 1))
            g_string_append(text, "...");
        g_string_append_c(text, ']');
        return true;
    case OP_GETSTATIC:
        append_class_name(text, member_of(method, &source).class_name);
        g_string_append_printf(text, ".%s", member_of(method, &source).name);
        return true;
    case OP_GETFIELD:
        if (append_operand(text, method, source.bci, position, nesting + 1))
            g_string_append_c(text, '.');
        g_string_append(text, member_of(method, &source).name);
        return true;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        append_method(text, member_of(method, &source));
        return true;
    default:
        return false;
    }
}

// Says what failed, and returns how many slots lie above the null operand.
static unsigned append_action(GString *text, const struct java_method *method, const struct bytecode *bytecode) {
    static const char *const elements[] = {"int", "long", "float", "double", "object", "byte/boolean", "char", "short"};
    switch (bytecode->opcode) {
    case OP_IALOAD ... OP_SALOAD:
        g_string_printf(text, "Cannot load from %s array", elements[bytecode->opcode - OP_IALOAD]);
        return 1;
    case OP_IASTORE ... OP_SASTORE:
        g_string_printf(text, "Cannot store to %s array", elements[bytecode->opcode - OP_IASTORE]);
        return descriptor_argument_slots(opcode_effect(bytecode->opcode)) - 1;
    case OP_GETFIELD:
        g_string_printf(text, "Cannot read field \"%s\"", member_of(method, bytecode).name);
        return 0;
    case OP_PUTFIELD:
        g_string_printf(text, "Cannot assign field \"%s\"", member_of(method, bytecode).name);
        return type_slots(member_of(method, bytecode).descriptor);
    case OP_ARRAYLENGTH:
        g_string_assign(text, "Cannot read the array length");
        return 0;
    case OP_ATHROW:
        g_string_assign(text, "Cannot throw exception");
        return 0;
    case OP_MONITORENTER:
    case OP_MONITOREXIT:
        g_string_printf(text, "Cannot %s synchronized block", bytecode->opcode == OP_MONITORENTER ? "enter" : "exit");
        return 0;
    default:
        g_string_assign(text, "Cannot invoke \"");
        append_method(text, member_of(method, bytecode));
        g_string_append_c(text, '"');
        return descriptor_argument_slots(member_of(method, bytecode).descriptor);
    }
}

char *null_pointer_message(const struct java_method *method, unsigned bci) {
    if (method->holder->origin == CLASS_GENERATED)
        return NULL;
    struct bytecode failed = bytecode_at(method, bci);
    GString *text = g_string_new(NULL);
    unsigned position = method->points[bci].depth - 1 - append_action(text, method, &failed);
    g_autoptr(GString) operand = g_string_new(NULL);
    struct bytecode source;
    if (find_producer(method, bci, position, &source) && append_operand(operand, method, bci, position, 0)) {
        bool is_call = source.opcode >= OP_INVOKEVIRTUAL && source.opcode <= OP_INVOKEINTERFACE;
        g_string_append_printf(text, " because %s\"%s\" is null", is_call ? "the return value of " : "", operand->str);
    }
    return g_string_free(text, false);
}

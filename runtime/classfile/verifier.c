#include "descriptor.h"
#include "verifier_types.h"

// These limits bound the verifier's work for one method.
enum { MAX_CODE_TIMES_SLOTS = 1 << 28, MAX_CODE_TIMES_HANDLERS = 1 << 29, MAX_COMPARISONS = 1 << 27 };

bool verifier_fail(struct verifier *verifier, const char *format, ...) {
    if (verifier->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(&verifier->error, CLASS_ERROR, CLASS_ERROR_VERIFY, "%s in method %s.%s%s at offset %u", fault,
                verifier->file->name, verifier->method->name, verifier->method->descriptor, verifier->bci);
    return false;
}

static void set_arguments(struct verifier *verifier) {
    const struct method_info *method = verifier->method;
    struct type *local = verifier->locals;
    verifier->owes_constructor = g_str_equal(method->name, "<init>") && verifier->file->super_name;
    if (verifier->owes_constructor)
        *local++ = (struct type){.kind = TYPE_UNINITIALIZED_THIS};
    else if (!(method->access & ACC_STATIC))
        *local++ = type_from_class_name(verifier->file->name);
    for (const char *type = method->descriptor + 1; *type != ')'; local += type_slots(type), type = type_end(type))
        *local = type_from_descriptor(type);
}

static bool find_instructions(struct verifier *verifier) {
    const struct method_info *method = verifier->method;
    struct flow_point *points = verifier->flow->points;
    struct bytecode bytecode;
    for (verifier->bci = 0; verifier->bci < method->code_length; verifier->bci = bytecode.next_bci) {
        if (!bytecode_decode(method, verifier->bci, &bytecode))
            return verifier_fail(verifier, "Bad instruction");
        points[verifier->bci].is_instruction = true;
    }
    verifier->bci = 0;
    for (uint32_t i = 0; i < method->handler_count; i++) {
        const struct handler_entry *entry = &method->handlers[i];
        if (!points[entry->start_bci].is_instruction ||
            (entry->end_bci < method->code_length && !points[entry->end_bci].is_instruction))
            return verifier_fail(verifier, "Illegal exception table range");
    }
    return true;
}

// Checks that control may pass to `target` with the current locals and the given operands.
static void check_edge(struct verifier *verifier, int64_t target, const struct type *stack, uint32_t depth) {
    if (target < 0 || target >= verifier->method->code_length || !verifier->declared[target]) {
        verifier_fail(verifier, "Expecting a stackmap frame at branch target %" G_GINT64_FORMAT, target);
        return;
    }
    const struct declared_frame *frame = verifier->declared[target];
    verifier->comparisons += frame->local_count + depth;
    if (verifier->comparisons > MAX_COMPARISONS) {
        verifier_fail(verifier, "Too many slots or handlers for oopvm");
        return;
    }
    bool fits = frame->depth == depth && (frame->owes_constructor || !verifier->owes_constructor);
    for (uint32_t i = 0; fits && i < frame->local_count; i++)
        fits = type_is_assignable(verifier, verifier->locals[i], frame->types[i]);
    for (uint32_t i = 0; fits && i < depth; i++)
        fits = type_is_assignable(verifier, stack[i], frame->types[frame->local_count + i]);
    if (!fits)
        verifier_fail(verifier, "Inconsistent stackmap frames at branch target %" G_GINT64_FORMAT, target);
}

static void check_handlers(struct verifier *verifier) {
    const struct method_info *method = verifier->method;
    for (uint32_t i = 0; i < method->handler_count; i++) {
        const struct handler_entry *entry = &method->handlers[i];
        if (verifier->bci == entry->start_bci ||
            (verifier->locals_changed && verifier->bci > entry->start_bci && verifier->bci < entry->end_bci)) {
            struct type caught =
                type_from_class_name(entry->catch_type_index ? verifier->file->constants[entry->catch_type_index].text
                                                             : "java/lang/Throwable");
            check_edge(verifier, entry->handler_bci, &caught, 1);
        }
    }
    verifier->locals_changed = false;
}

static void check_branches(struct verifier *verifier, const struct bytecode *bytecode) {
    bool is_switch = bytecode->opcode == OP_TABLESWITCH || bytecode->opcode == OP_LOOKUPSWITCH;
    if (is_switch || bytecode->opcode == OP_GOTO || opcode_is_conditional(bytecode->opcode))
        check_edge(verifier, bytecode->target, verifier->stack, verifier->depth);
    for (int32_t i = 0; is_switch && i < bytecode->value; i++) {
        check_edge(verifier, bytecode_case(bytecode, i).target, verifier->stack, verifier->depth);
        if (i > 0 && bytecode_case(bytecode, i - 1).key >= bytecode_case(bytecode, i).key)
            verifier_fail(verifier, "Bad lookupswitch instruction");
    }
}

static void enter_frame(struct verifier *verifier, const struct declared_frame *frame) {
    memset(verifier->locals, 0, verifier->method->max_locals * sizeof(struct type));
    memcpy(verifier->locals, frame->types, frame->local_count * sizeof(struct type));
    memcpy(verifier->stack, frame->types + frame->local_count, frame->depth * sizeof(struct type));
    verifier->depth = frame->depth;
    verifier->owes_constructor = frame->owes_constructor;
    verifier->locals_changed = true;
}

static void record_point(struct verifier *verifier, struct flow_point *point) {
    GByteArray *maps = verifier->flow->oop_maps;
    size_t size = (verifier->method->max_locals + verifier->method->max_stack) / 8 + 1;
    size_t start = maps->len;
    uint8_t *map = memset(g_byte_array_set_size(maps, start + size)->data + start, 0, size);
    for (uint32_t i = 0; i < verifier->method->max_locals + verifier->depth; i++)
        map[i / 8] |= type_is_oop(verifier->locals[i]) << i % 8;
    if (start > 0 && memcmp(map - size, map, size) == 0)
        g_byte_array_set_size(maps, start);
    point->oop_map = maps->len - size;
    point->depth = verifier->depth;
}

static void verify_code(struct verifier *verifier) {
    const struct method_info *method = verifier->method;
    bool falls_through = true;
    struct bytecode bytecode;
    for (verifier->bci = 0; verifier->bci < method->code_length && !verifier->error;
         verifier->bci = bytecode.next_bci) {
        const struct declared_frame *frame = verifier->declared[verifier->bci];
        if (frame && falls_through)
            check_edge(verifier, verifier->bci, verifier->stack, verifier->depth);
        if (frame)
            enter_frame(verifier, frame);
        else if (!falls_through)
            verifier_fail(verifier, "Expecting a stack map frame");
        record_point(verifier, &verifier->flow->points[verifier->bci]);
        check_handlers(verifier);
        bytecode_decode(method, verifier->bci, &bytecode);
        verify_instruction(verifier, &bytecode);
        check_branches(verifier, &bytecode);
        falls_through = opcode_falls_through(bytecode.opcode);
    }
    if (falls_through)
        verifier_fail(verifier, "Control flow falls through code end");
}

bool method_verify(const struct class_file *file, const struct method_info *method,
                   const struct class_relations *relations, struct flow *flow, GError **error) {
    uint64_t slots = method->max_locals + method->max_stack;
    g_autofree struct type *types = g_new0(struct type, slots + 1);
    g_autoptr(GPtrArray) declared = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(declared, (int)method->code_length);
    *flow = (struct flow){g_new0(struct flow_point, method->code_length + 1), g_byte_array_new()};
    struct verifier verifier = {
        .file = file,
        .method = method,
        .relations = relations,
        .flow = flow,
        .declared = (struct declared_frame **)declared->pdata,
        .locals = types,
        .stack = types + method->max_locals,
    };
    set_arguments(&verifier);
    if (!method->code)
        record_point(&verifier, flow->points);
    else if (slots > MAX_FRAME_SLOTS || slots * method->code_length > MAX_CODE_TIMES_SLOTS ||
             (uint64_t)method->handler_count * method->code_length > MAX_CODE_TIMES_HANDLERS)
        verifier_fail(&verifier, "Too many slots or handlers for oopvm");
    else if (find_instructions(&verifier) && stack_map_read(&verifier))
        verify_code(&verifier);
    if (!verifier.error)
        return true;
    flow_clear(flow);
    g_propagate_error(error, verifier.error);
    return false;
}

void flow_clear(struct flow *flow) {
    g_clear_pointer(&flow->points, g_free);
    g_clear_pointer(&flow->oop_maps, g_byte_array_unref);
}

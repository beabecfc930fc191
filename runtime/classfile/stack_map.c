// Reads the StackMapTable attribute, which declares the types wherever paths meet.
#include "verifier_types.h"

enum stack_map_tag {
    FRAME_SAME_ONE_OPERAND = 64,
    FRAME_RESERVED = 128,
    FRAME_SAME_ONE_OPERAND_FAR = 247,
    FRAME_SAME_FAR = 251, // those just below drop locals, and those just above add some
    FRAME_FULL = 255,
};

enum { MAX_DECLARED_TYPES = 1 << 23 };

// Reads `count` types into types[used...], and returns how many slots are then used.
static uint32_t read_types(struct verifier *verifier, struct cursor *input, unsigned count, struct type *types,
                           uint32_t used, uint32_t capacity) {
    for (; count > 0 && !verifier->error; count--) {
        struct type type = {.kind = cursor_u1(input)};
        if (type.kind == TYPE_UNINITIALIZED) {
            type.new_bci = cursor_u2(input);
            if (type.new_bci >= verifier->method->code_length || !verifier->flow->points[type.new_bci].is_instruction ||
                verifier->method->code[type.new_bci] != OP_NEW)
                verifier_fail(verifier, "StackMapTable has an uninitialized object that no `new` made");
        } else if (type.kind == TYPE_OBJECT) {
            unsigned index = cursor_u2(input);
            if (class_file_tag(verifier->file, index) == CONSTANT_CLASS)
                type = type_from_class_name(verifier->file->constants[index].text);
            else
                verifier_fail(verifier, "StackMapTable has a bad class index");
        }
        if (type.kind > TYPE_UNINITIALIZED || used + 1 + type_is_wide(type) > capacity) {
            verifier_fail(verifier, "StackMapTable has a bad type, or more types than the frame holds");
            break;
        }
        types[used++] = type;
        if (type_is_wide(type))
            types[used++] = (struct type){TYPE_TOP};
    }
    return used;
}

// Turns the previous frame into the next, and returns the offset between them. Its operands are at max_locals.
static uint32_t read_frame(struct verifier *verifier, struct cursor *input, struct declared_frame *frame) {
    const struct method_info *method = verifier->method;
    unsigned tag = cursor_u1(input);
    uint32_t offset = tag < FRAME_RESERVED ? tag % FRAME_SAME_ONE_OPERAND : cursor_u2(input);
    unsigned operands = (tag >= FRAME_SAME_ONE_OPERAND && tag < FRAME_RESERVED) || tag == FRAME_SAME_ONE_OPERAND_FAR;
    if (tag == FRAME_FULL) {
        frame->local_count = read_types(verifier, input, cursor_u2(input), frame->types, 0, method->max_locals);
        operands = cursor_u2(input);
    } else if (tag > FRAME_SAME_FAR) {
        frame->local_count =
            read_types(verifier, input, tag - FRAME_SAME_FAR, frame->types, frame->local_count, method->max_locals);
    } else if (tag > FRAME_SAME_ONE_OPERAND_FAR) {
        for (; tag < FRAME_SAME_FAR && frame->local_count > 0; tag++)
            frame->local_count -= frame->local_count > 1 && type_is_wide(frame->types[frame->local_count - 2]) ? 2 : 1;
        if (tag != FRAME_SAME_FAR)
            verifier_fail(verifier, "StackMapTable drops more locals than there are");
    } else if (tag >= FRAME_RESERVED && tag != FRAME_SAME_ONE_OPERAND_FAR) {
        verifier_fail(verifier, "StackMapTable has the reserved frame type %u", tag);
    }
    frame->depth = read_types(verifier, input, operands, frame->types + method->max_locals, 0, method->max_stack);
    return offset;
}

static struct declared_frame *frame_new(size_t slots) {
    return g_malloc0(sizeof(struct declared_frame) + slots * sizeof(struct type));
}

bool stack_map_read(struct verifier *verifier) {
    const struct method_info *method = verifier->method;
    struct cursor input = method->stack_map;
    if (!input.next)
        return true;
    g_autofree struct declared_frame *frame = frame_new(method->max_locals + method->max_stack);
    frame->local_count = method->argument_slots;
    memcpy(frame->types, verifier->locals, frame->local_count * sizeof(struct type));
    size_t declared_types = 0;
    uint32_t next_bci = 0;
    for (unsigned left = cursor_u2(&input); left > 0 && !input.overrun; left--) {
        uint32_t bci = next_bci + read_frame(verifier, &input, frame);
        if (verifier->error || bci >= method->code_length || !verifier->flow->points[bci].is_instruction)
            return verifier_fail(verifier, "StackMapTable has a bad offset");
        declared_types += frame->local_count + frame->depth;
        if (declared_types > MAX_DECLARED_TYPES)
            return verifier_fail(verifier, "StackMapTable is too large for oopvm");
        struct declared_frame *copy = verifier->declared[bci] = frame_new(frame->local_count + frame->depth);
        memcpy(copy, frame, sizeof *frame + frame->local_count * sizeof(struct type));
        memcpy(copy->types + frame->local_count, frame->types + method->max_locals, frame->depth * sizeof(struct type));
        for (uint32_t i = 0; i < copy->local_count; i++)
            copy->owes_constructor |= copy->types[i].kind == TYPE_UNINITIALIZED_THIS;
        verifier->flow->points[bci].is_join = true;
        next_bci = bci + 1;
    }
    return (!input.overrun && !cursor_remaining(&input)) || verifier_fail(verifier, "StackMapTable has a wrong length");
}

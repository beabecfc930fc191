#include "backends/hotspot/frames/slot_types.h"

#include "backends/hotspot/metadata/descriptor.h"

static uint32_t call_arguments(const MethodBody *body, uint32_t bci) {
    Instruction call;
    if (!body->code || !instruction_decode(body->code, body->method->code_size, bci, &call) ||
        call.opcode < OP_INVOKEVIRTUAL || call.opcode > OP_INVOKEDYNAMIC)
        return 0;
    uint32_t slots = call.opcode != OP_INVOKESTATIC && call.opcode != OP_INVOKEDYNAMIC;
    for (const char *type = descriptor_skip(body->descriptor_at(body->pool, call.index)); *type && *type != ')';
         type = descriptor_skip(type))
        slots += *type == 'J' || *type == 'D' ? 2 : 1;
    return slots;
}

SlotTypes *slot_types_infer(const MethodBody *body, uint32_t bci) {
    g_auto(TypeFlow) flow;
    type_flow_init(&flow, body);
    const TypeState *state = flow.current;
    if (body->code) {
        type_flow_keep(&flow, bci);
        type_flow_run(&flow);
        state = bci < body->method->code_size ? type_flow_state(&flow, bci) : NULL;
    }
    if (!state || flow.broken)
        return NULL;
    SlotTypes *types = g_malloc0(sizeof *types + state->height + 1);
    types->locals = flow.locals;
    types->operands = state->height - flow.locals;
    types->arguments = MIN(call_arguments(body, bci), types->operands);
    for (uint32_t i = 0; i < state->height; i++)
        types->letters[i] = "-IFDJLLLLL"[state->slots[i].tag];
    return types;
}

typedef struct {
    Vm *vm;
    const Pool *pool;
} PoolSource;

static const char *descriptor_at(void *data, uint16_t index) {
    const PoolSource *source = data;
    return constant_descriptor(pool_tag(source->vm, source->pool, index))
               ?: pool_descriptor(source->vm, source->pool, index);
}

const SlotTypes *slot_types_at(Stacks *stacks, const Method *method, int bci) {
    Vm *vm = stacks->vm;
    void *key = GSIZE_TO_POINTER(method->code + MAX(bci, 0));
    void *types = NULL;
    if ((bci < 0 && method->code_size > 0) || g_hash_table_lookup_extended(stacks->slot_types, key, NULL, &types))
        return types;
    bool had_fault = reader_has_fault(vm->reader);
    g_autofree uint8_t *code = method_bytecode(vm, method);
    g_autoptr(GArray) handlers = method_handlers(vm, method);
    PoolSource pool = {vm, &method->pool};
    types = slot_types_infer(
        &(MethodBody){method, code, handlers, method->descriptor, &pool, .descriptor_at = descriptor_at}, bci);
    if (had_fault || !reader_check(vm->reader, NULL))
        g_clear_pointer(&types, g_free);
    g_hash_table_insert(stacks->slot_types, key, types);
    return types;
}

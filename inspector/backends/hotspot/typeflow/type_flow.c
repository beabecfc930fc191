#include "backends/hotspot/typeflow/type_flow.h"

static bool jumps(const Instruction *instruction) {
    return instruction->operand >= OPERAND_BRANCH && instruction->operand <= OPERAND_LOOKUP_SWITCH;
}

static bool falls_through(const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    return opcode != OP_GOTO && opcode != OP_GOTO_W && opcode != OP_ATHROW &&
           (opcode < OP_TABLESWITCH || opcode > OP_RETURN);
}

void type_flow_keep(TypeFlow *flow, uint32_t bci) {
    if (bci < flow->body->method->code_size && flow->state_index[bci] < 0) {
        flow->state_index[bci] = (int32_t)flow->states->len;
        g_ptr_array_add(flow->states, NULL);
    }
}

static void states_place(TypeFlow *flow, const MethodBody *body) {
    Instruction instruction;
    for (uint32_t bci = 0; instruction_decode(body->code, flow->body->method->code_size, bci, &instruction);
         bci += instruction.length) {
        if (jumps(&instruction))
            type_flow_keep(flow, instruction.target);
        for (uint32_t i = 0; i < instruction.case_count; i++)
            type_flow_keep(flow, instruction_case(&instruction, i).target);
        if (!falls_through(&instruction))
            type_flow_keep(flow, bci + instruction.length);
    }
    for (guint i = 0; i < body->handlers->len; i++)
        type_flow_keep(flow, g_array_index(body->handlers, ExceptionHandler, i).handler);
}

void type_flow_init(TypeFlow *flow, const MethodBody *body) {
    // HotSpot gives each state spare slots (Method::extra_stack_entries). Without class names the flow may run while
    // the target is stopped, so its work is bounded.
    enum { SPARE_SLOTS = 2, BUDGET = 1 << 27 };
    const Method *method = body->method;
    uint32_t locals = MAX(method->max_locals, method->parameter_slots);
    uint32_t capacity = locals + method->max_stack + SPARE_SLOTS;
    size_t size = method->code_size + 1;
    *flow = (TypeFlow){
        .body = body,
        .locals = locals,
        .capacity = capacity,
        .current = g_malloc0(sizeof(TypeState) + capacity * sizeof(VerificationType)),
        .state_index = memset(g_new(int32_t, size), 0xff, size * sizeof(int32_t)),
        .states = g_ptr_array_new_with_free_func(g_free),
        .pending = g_new0(bool, size),
        .reached = g_new0(bool, size),
        .names = g_ptr_array_new_with_free_func(g_free),
        .name_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .budget = body->class_at ? UINT64_MAX : BUDGET,
    };
    flow->current->height = locals;
    type_flow_enter(flow);
    if (body->code)
        states_place(flow, body);
}

void type_flow_clear(TypeFlow *flow) {
    g_free(flow->current);
    g_free(flow->state_index);
    g_ptr_array_unref(flow->states);
    g_free(flow->pending);
    g_free(flow->reached);
    g_hash_table_unref(flow->name_ids);
    g_ptr_array_unref(flow->names);
}

static bool is_reference(VerificationType item) {
    return item.tag == ITEM_OBJECT || item.tag == ITEM_MERGED || item.tag == ITEM_NULL;
}

static VerificationType type_merge(VerificationType known, VerificationType incoming, uint32_t id) {
    if (type_equal(known, incoming))
        return known;
    if (!is_reference(known) || !is_reference(incoming))
        return (VerificationType){0};
    if (known.tag == ITEM_NULL || incoming.tag == ITEM_NULL)
        return known.tag == ITEM_NULL ? incoming : known;
    return (VerificationType){ITEM_MERGED, MIN(known.dimensions, incoming.dimensions), id};
}

static void state_merge(TypeFlow *flow, uint32_t bci, const TypeState *incoming) {
    uint32_t index = flow->state_index[bci];
    TypeState *known = flow->states->pdata[index];
    if (!known) {
        flow->states->pdata[index] =
            g_memdup2(incoming, sizeof(TypeState) + incoming->height * sizeof(VerificationType));
        flow->pending[bci] = flow->changed = true;
        return;
    }
    flow->broken |= known->height != incoming->height || flow->budget < known->height;
    flow->budget -= known->height;
    for (uint32_t i = 0; i < known->height && !flow->broken; i++) {
        VerificationType from = incoming->slots[i];
        VerificationType merged = type_merge(known->slots[i], from, index * flow->capacity + i);
        if (!type_equal(merged, known->slots[i]))
            flow->pending[bci] = flow->changed = true;
        known->slots[i] = merged;
        if (flow->on_merge && from.tag == ITEM_MERGED && merged.tag == ITEM_MERGED)
            flow->on_merge(flow, from, merged);
    }
}

static void handlers_merge(TypeFlow *flow, uint32_t bci) {
    const GArray *handlers = flow->body->handlers;
    TypeState *state = flow->current;
    for (guint i = 0; i < handlers->len && !flow->broken; i++) {
        ExceptionHandler handler = g_array_index(handlers, ExceptionHandler, i);
        if (bci < handler.start || bci >= handler.end)
            continue;
        if (handler.handler >= flow->body->method->code_size) {
            flow->broken = true;
            return;
        }
        uint32_t height = state->height;
        VerificationType covered = state->slots[flow->locals];
        state->height = flow->locals + 1;
        state->slots[flow->locals] =
            type_of_class(flow, handler.class_index && flow->body->class_at
                                    ? flow->body->class_at(flow->body->pool, handler.class_index)
                                    : "java/lang/Throwable");
        state_merge(flow, handler.handler, state);
        state->height = height;
        state->slots[flow->locals] = covered;
    }
}

// Runs from `current` at `bci` up to the next kept state, or a jump.
static void block_run(TypeFlow *flow, uint32_t bci) {
    Instruction instruction;
    do {
        flow->broken |= !instruction_decode(flow->body->code, flow->body->method->code_size, bci, &instruction);
        if (flow->broken)
            return;
        memset(flow->reached + bci, true, instruction.length);
        handlers_merge(flow, bci);
        type_flow_step(flow, &instruction);
        if (instruction.opcode == OP_INVOKESPECIAL) // HotSpot checks a constructor's handlers on both sides of it
            handlers_merge(flow, bci);
        if (jumps(&instruction))
            state_merge(flow, instruction.target, flow->current);
        for (uint32_t i = 0; i < instruction.case_count; i++)
            state_merge(flow, instruction_case(&instruction, i).target, flow->current);
        if (!falls_through(&instruction))
            return;
        bci += instruction.length;
    } while (bci >= flow->body->method->code_size || flow->state_index[bci] < 0);
    state_merge(flow, bci, flow->current);
}

void type_flow_settle(TypeFlow *flow, bool all) {
    do {
        flow->changed = false;
        for (uint32_t bci = 0; bci < flow->body->method->code_size && !flow->broken; bci++) {
            const TypeState *state = type_flow_state(flow, bci);
            if (!state || !(all || flow->pending[bci]))
                continue;
            flow->pending[bci] = false;
            memcpy(flow->current, state, sizeof(TypeState) + state->height * sizeof(VerificationType));
            block_run(flow, bci);
        }
    } while (flow->changed && !flow->broken);
}

void type_flow_run(TypeFlow *flow) {
    enum { MAX_KEPT_SLOTS = 1 << 24 };
    flow->broken |= (uint64_t)flow->states->len * flow->capacity > MAX_KEPT_SLOTS;
    if (flow->state_index[0] < 0)
        block_run(flow, 0);
    else
        state_merge(flow, 0, flow->current);
    type_flow_settle(flow, false);
}

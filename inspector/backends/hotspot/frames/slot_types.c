#include "backends/hotspot/frames/slot_types.h"

#include "backends/hotspot/metadata/opcodes.h"
#include "model/fields.h"

#include <string.h>

typedef struct {
    const Method *method;
    const uint8_t *code;
    const GArray *handlers;
    DescriptorSource *descriptor_of;
    void *data;
    size_t capacity, state_bytes;
    SlotTypes **at_target; // by bci: the merged state where a jump or a handler leads
    bool *is_target;
    GArray *pending; // bcis whose state has changed
    size_t budget;   // of slots that may still be merged or kept
    bool failed;
} Flow;

// What the plain instructions pop, in slots, and push.
// clang-format off
static const struct {
    uint8_t first, last, pops;
    const char *pushes; // one letter for all, or one for each of these opcodes in turn
} effects[] = {
    {OP_NOP, OP_NOP, 0, "V"},               {OP_ACONST_NULL, OP_SIPUSH, 0, "LIIIIIIIJJFFFDDII"},
    {OP_ILOAD, OP_ALOAD, 0, "IJFDL"},       {OP_ILOAD_0, OP_ALOAD_3, 0, "IIIIJJJJFFFFDDDDLLLL"},
    {OP_IALOAD, OP_SALOAD, 2, "IJFDLIII"},  {OP_LASTORE, OP_LASTORE, 4, "V"},
    {OP_DASTORE, OP_DASTORE, 4, "V"},       {OP_IASTORE, OP_SASTORE, 3, "V"},
    {OP_POP, OP_POP, 1, "V"},               {OP_POP2, OP_POP2, 2, "V"},
    {OP_IINC, OP_IINC, 0, "V"},             {OP_I2L, OP_I2D, 1, "JFD"},
    {OP_L2I, OP_L2D, 2, "IFD"},             {OP_F2I, OP_F2D, 1, "IJD"},
    {OP_D2I, OP_D2F, 2, "IJF"},             {OP_I2B, OP_I2S, 1, "I"},
    {OP_FCMPL, OP_FCMPG, 2, "I"},           {OP_LCMP, OP_DCMPG, 4, "I"},
    {OP_IFEQ, OP_IFLE, 1, "V"},             {OP_IF_ICMPEQ, OP_IF_ACMPNE, 2, "V"},
    {OP_GOTO, OP_GOTO, 0, "V"},             {OP_TABLESWITCH, OP_LOOKUPSWITCH, 1, "V"},
    {OP_IRETURN, OP_RETURN, 0, "V"},        {OP_NEW, OP_NEW, 0, "L"},
    {OP_NEWARRAY, OP_MONITOREXIT, 1, "LLIVLIVV"}, {OP_IFNULL, OP_IFNONNULL, 1, "V"},
    {OP_GOTO_W, OP_GOTO_W, 0, "V"},
};
// clang-format on

static char letter_of(char descriptor) {
    if (descriptor == '[' || descriptor == 'L')
        return LETTER_REFERENCE;
    return strchr("FJDV", descriptor) ? descriptor : 'I';
}

static unsigned slots_of(char letter) {
    return letter == 'V' ? 0 : letter == 'J' || letter == 'D' ? 2 : 1;
}

static char *operands_end(SlotTypes *state) {
    return state->letters + state->locals + state->operands;
}

static void pop(Flow *flow, SlotTypes *state, unsigned count) {
    flow->failed |= count > state->operands;
    state->operands -= MIN(count, state->operands);
}

static void push(Flow *flow, SlotTypes *state, char letter) {
    flow->failed |= state->locals + state->operands + slots_of(letter) > flow->capacity;
    for (unsigned i = 0; !flow->failed && i < slots_of(letter); i++, state->operands++)
        *operands_end(state) = i == 0 ? letter : (char)LETTER_NONE;
}

// Writes a letter for each slot of the parameters, at most `room`, and returns their number.
static unsigned parameters_parse(const char *descriptor, char *letters, unsigned room) {
    unsigned count = 0;
    for (const char *at = descriptor + (*descriptor != '\0'); *at && *at != ')'; at += *at != '\0') {
        char letter = letter_of(*at);
        for (unsigned i = 0; i < slots_of(letter); i++, count++)
            if (count < room)
                letters[count] = i == 0 ? letter : (char)LETTER_NONE;
        at += strspn(at, "[");
        at += *at == 'L' ? strcspn(at, ";") : 0;
    }
    return count;
}

static unsigned call_arguments(const Flow *flow, const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    if (opcode < OP_INVOKEVIRTUAL || opcode > OP_INVOKEDYNAMIC)
        return 0;
    return parameters_parse(flow->descriptor_of(instruction->index, flow->data), NULL, 0) +
           (opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC);
}

static void store_run(Flow *flow, SlotTypes *state, const Instruction *instruction) {
    bool implicit = instruction->opcode >= OP_ISTORE_0;
    unsigned index = implicit ? (instruction->opcode - OP_ISTORE_0) % 4 : instruction->index;
    char letter = "IJFDL"[implicit ? (instruction->opcode - OP_ISTORE_0) / 4 : instruction->opcode - OP_ISTORE];
    pop(flow, state, slots_of(letter));
    flow->failed |= index + slots_of(letter) > state->locals;
    if (flow->failed)
        return;
    if (index > 0 && slots_of(state->letters[index - 1]) == 2)
        state->letters[index - 1] = LETTER_NONE;
    state->letters[index + slots_of(letter) - 1] = LETTER_NONE;
    state->letters[index] = letter;
}

// The six forms of dup copy one or two slots to below none, one or two more.
static void shuffle_run(Flow *flow, SlotTypes *state, uint8_t opcode) {
    unsigned copied = opcode == OP_SWAP ? 1 : (opcode - OP_DUP) / 3 + 1;
    unsigned touched = opcode == OP_SWAP ? 2 : copied + (opcode - OP_DUP) % 3;
    flow->failed |= touched > state->operands || state->locals + state->operands + copied > flow->capacity;
    if (flow->failed)
        return;
    char *end = operands_end(state);
    memmove(end - touched + copied, end - touched, touched);
    memcpy(end - touched, end, copied);
    state->operands += opcode == OP_SWAP ? 0 : copied;
}

static void arithmetic_run(Flow *flow, SlotTypes *state, uint8_t opcode) {
    char letter = opcode >= OP_ISHL ? "IJ"[(opcode - OP_ISHL) % 2] : "IJFD"[(opcode - OP_IADD) % 4];
    unsigned second = opcode >= OP_INEG && opcode <= OP_DNEG    ? 0
                      : opcode >= OP_ISHL && opcode <= OP_LUSHR ? 1
                                                                : slots_of(letter);
    pop(flow, state, slots_of(letter) + second);
    push(flow, state, letter);
}

static void pool_run(Flow *flow, SlotTypes *state, const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    const char *descriptor = flow->descriptor_of(instruction->index, flow->data);
    const char *parameters_end = strrchr(descriptor, ')');
    char letter = letter_of(*(descriptor[0] == '(' && parameters_end ? parameters_end + 1 : descriptor));
    bool stores = opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD;
    pop(flow, state,
        call_arguments(flow, instruction) + (opcode == OP_GETFIELD || opcode == OP_PUTFIELD) +
            (stores ? slots_of(letter) : 0));
    if (!stores)
        push(flow, state, letter);
}

// Subroutines, which no compiler has written since Java 5, count as a failure.
static void instruction_run(Flow *flow, SlotTypes *state, const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    for (size_t i = 0; i < G_N_ELEMENTS(effects); i++) {
        if (opcode < effects[i].first || opcode > effects[i].last)
            continue;
        pop(flow, state, effects[i].pops);
        push(flow, state, effects[i].pushes[effects[i].pushes[1] ? opcode - effects[i].first : 0]);
        return;
    }
    if (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3) {
        store_run(flow, state, instruction);
    } else if (opcode >= OP_DUP && opcode <= OP_SWAP) {
        shuffle_run(flow, state, opcode);
    } else if (opcode >= OP_IADD && opcode <= OP_LXOR) {
        arithmetic_run(flow, state, opcode);
    } else if (opcode == OP_MULTIANEWARRAY) {
        pop(flow, state, instruction->value);
        push(flow, state, LETTER_REFERENCE);
    } else if (instruction_uses_pool(instruction)) {
        pool_run(flow, state, instruction);
    } else {
        flow->failed = true;
    }
}

static void merge(Flow *flow, const SlotTypes *state, uint32_t target) {
    flow->failed |= target >= flow->method->code_size || flow->budget < flow->state_bytes;
    if (flow->failed)
        return;
    flow->budget -= flow->state_bytes;
    SlotTypes *known = flow->at_target[target];
    bool changed = !known;
    if (!known)
        known = flow->at_target[target] = g_memdup2(state, flow->state_bytes);
    flow->failed |= known->operands != state->operands;
    for (uint32_t i = 0; i < known->locals + known->operands; i++) {
        if (known->letters[i] != state->letters[i] && known->letters[i] != LETTER_NONE) {
            known->letters[i] = LETTER_NONE;
            changed = true;
        }
    }
    if (changed)
        g_array_append_val(flow->pending, target);
}

static void handlers_merge(Flow *flow, SlotTypes *state, uint32_t bci) {
    uint32_t operands = state->operands;
    char bottom = state->letters[state->locals];
    state->operands = 1;
    state->letters[state->locals] = LETTER_REFERENCE;
    for (guint i = 0; i < flow->handlers->len; i++) {
        const ExceptionHandler *handler = &g_array_index(flow->handlers, ExceptionHandler, i);
        if (bci >= handler->start && bci < handler->end)
            merge(flow, state, handler->handler);
    }
    state->operands = operands;
    state->letters[state->locals] = bottom;
}

// Passes the state on to where the instruction jumps. Returns whether it may also go on to the next.
static bool jumps_merge(Flow *flow, const SlotTypes *state, const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    bool is_switch = opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH;
    if (is_switch || instruction->operand == OPERAND_BRANCH || instruction->operand == OPERAND_BRANCH_WIDE)
        merge(flow, state, instruction->target);
    for (uint32_t i = 0; is_switch && i < instruction->case_count; i++)
        merge(flow, state, instruction_case(instruction, i).target);
    return !is_switch && opcode != OP_GOTO && opcode != OP_GOTO_W && opcode != OP_ATHROW &&
           (opcode < OP_IRETURN || opcode > OP_RETURN);
}

// Runs from `start` to the next jump target, or to where control ends.
static void block_run(Flow *flow, SlotTypes *state, uint32_t start) {
    memcpy(state, flow->at_target[start], flow->state_bytes);
    Instruction instruction;
    for (uint32_t bci = start; !flow->failed; bci += instruction.length) {
        if (bci > start && bci < flow->method->code_size && flow->is_target[bci]) {
            merge(flow, state, bci);
            return;
        }
        flow->failed = !instruction_decode(flow->code, flow->method->code_size, bci, &instruction);
        if (flow->failed)
            return;
        handlers_merge(flow, state, bci);
        instruction_run(flow, state, &instruction);
        if (!jumps_merge(flow, state, &instruction))
            return;
    }
}

static void targets_mark(Flow *flow) {
    Instruction instruction;
    for (uint32_t bci = 0; instruction_decode(flow->code, flow->method->code_size, bci, &instruction);
         bci += instruction.length) {
        if (instruction.operand >= OPERAND_BRANCH && instruction.operand <= OPERAND_LOOKUP_SWITCH)
            flow->is_target[instruction.target] = true;
        for (uint32_t i = 0; i < instruction.case_count; i++)
            flow->is_target[instruction_case(&instruction, i).target] = true;
    }
    for (guint i = 0; i < flow->handlers->len; i++)
        flow->is_target[g_array_index(flow->handlers, ExceptionHandler, i).handler] = true;
}

static SlotTypes *entry_state_new(const Method *method, size_t state_bytes) {
    SlotTypes *state = g_malloc0(state_bytes);
    state->locals = MAX(method->max_locals, method->parameter_slots);
    memset(state->letters, LETTER_NONE, state->locals);
    unsigned receiver = !(method->access & ACCESS_STATIC) && state->locals > 0;
    if (receiver)
        state->letters[0] = LETTER_REFERENCE;
    parameters_parse(method->descriptor, state->letters + receiver, state->locals - receiver);
    return state;
}

SlotTypes *slot_types_infer(const Method *method, const uint8_t *code, const GArray *handlers,
                            DescriptorSource *descriptor_of, void *data, uint32_t bci) {
    enum { BUDGET = 1 << 27, SPARE_SLOTS = 2 };
    size_t capacity = MAX(method->max_locals, method->parameter_slots) + method->max_stack + SPARE_SLOTS;
    g_autofree SlotTypes *state = entry_state_new(method, sizeof(SlotTypes) + capacity);
    if (!code)
        return g_steal_pointer(&state);
    g_autofree SlotTypes **at_target = g_new0(SlotTypes *, method->code_size);
    g_autofree bool *is_target = g_new0(bool, UINT16_MAX + 1);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Flow flow = {method,
                 code,
                 handlers,
                 descriptor_of,
                 data,
                 capacity,
                 sizeof(SlotTypes) + capacity,
                 at_target,
                 is_target,
                 pending,
                 BUDGET,
                 .failed = bci >= method->code_size};
    targets_mark(&flow);
    is_target[(uint16_t)bci] = true; // so that its state is kept
    merge(&flow, state, 0);
    for (guint i = 0; i < pending->len && !flow.failed; i++)
        block_run(&flow, state, g_array_index(pending, uint32_t, i));

    Instruction instruction;
    SlotTypes *found = flow.failed ? NULL : g_steal_pointer(&at_target[bci]);
    if (found && instruction_decode(code, method->code_size, bci, &instruction)) {
        found->opcode = instruction.opcode;
        found->arguments = MIN(call_arguments(&flow, &instruction), found->operands);
    }
    for (uint32_t i = 0; i < method->code_size; i++)
        g_free(at_target[i]);
    return found;
}

typedef struct {
    Vm *vm;
    const Pool *pool;
} PoolSource;

static const char *pool_entry_descriptor(uint16_t index, void *data) {
    const PoolSource *source = data;
    switch (pool_tag(source->vm, source->pool, index)) {
    case TAG_INTEGER:
        return "I";
    case TAG_FLOAT:
        return "F";
    case TAG_LONG:
        return "J";
    case TAG_DOUBLE:
        return "D";
    case TAG_FIELDREF:
    case TAG_METHODREF:
    case TAG_INTERFACE_METHODREF:
    case TAG_DYNAMIC:
    case TAG_INVOKE_DYNAMIC:
        return pool_descriptor(source->vm, source->pool, index);
    default:
        return "L";
    }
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
    types = slot_types_infer(method, code, handlers, pool_entry_descriptor, &(PoolSource){vm, &method->pool}, bci);
    if (had_fault || !reader_check(vm->reader, NULL))
        g_clear_pointer(&types, g_free);
    g_hash_table_insert(stacks->slot_types, key, types);
    return types;
}

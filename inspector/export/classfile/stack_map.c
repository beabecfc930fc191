// Types flow forwards until the frames at the jump targets settle. Where two classes meet, their common superclass may
// be unknown, since a VM that does not verify need not have loaded them. The code's later uses of the value tell as
// much as the verifier will ask, so the merged type becomes the most specific class that it is used as.
#include "export/classfile/frame.h"
#include "export/classfile/output.h"

enum { MAX_SLOTS = 1 << 24, FULL_FRAME = 255 };

typedef struct {
    Item type;
    int rank; // higher for a type that is more specific
} Demand;

typedef struct {
    Machine machine;
    Hierarchy *hierarchy;
    uint32_t size;
    int32_t *frame_of; // by bci: its index in `frames`, or -1 where none is needed
    GPtrArray *frames; // each NULL until it is reached
    bool *pending;     // by bci
    bool *reached;
    bool changed;
    GHashTable *demands; // from a merged item's id
} Flow;

static void flow_clear(Flow *flow) {
    machine_clear(&flow->machine);
    g_free(flow->frame_of);
    g_ptr_array_unref(flow->frames);
    g_free(flow->pending);
    g_free(flow->reached);
    g_hash_table_unref(flow->demands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flow, flow_clear)

static bool jumps(const Instruction *instruction) {
    return instruction->operand >= OPERAND_BRANCH && instruction->operand <= OPERAND_LOOKUP_SWITCH;
}

static bool falls_through(const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    return opcode != OP_GOTO && opcode != OP_GOTO_W && opcode != OP_ATHROW &&
           (opcode < OP_TABLESWITCH || opcode > OP_RETURN);
}

static void frame_require(Flow *flow, uint32_t bci) {
    if (bci < flow->size && flow->frame_of[bci] < 0) {
        flow->frame_of[bci] = (int32_t)flow->frames->len;
        g_ptr_array_add(flow->frames, NULL);
    }
}

static void frames_place(Flow *flow, const MethodBody *body) {
    Instruction instruction;
    for (uint32_t bci = 0; instruction_decode(body->code, flow->size, bci, &instruction); bci += instruction.length) {
        if (jumps(&instruction))
            frame_require(flow, instruction.target);
        for (uint32_t i = 0; i < instruction.case_count; i++)
            frame_require(flow, instruction_case(&instruction, i).target);
        if (!falls_through(&instruction))
            frame_require(flow, bci + instruction.length);
    }
    for (guint i = 0; i < body->handlers->len; i++)
        frame_require(flow, g_array_index(body->handlers, ExceptionHandler, i).handler);
}

static Demand *demand_of(const Flow *flow, Item merged) {
    return g_hash_table_lookup(flow->demands, GUINT_TO_POINTER(merged.id));
}

static void demand_raise(Flow *flow, Item merged, Demand demand) {
    const Demand *known = demand_of(flow, merged);
    if (known && known->rank >= demand.rank)
        return;
    g_hash_table_insert(flow->demands, GUINT_TO_POINTER(merged.id), g_memdup2(&demand, sizeof demand));
    flow->changed = true;
}

// All the classes that a value is used as lie on one chain. The verifier lets anything pass for an interface. A class
// that is not loaded is below all that are, unless it is an interface after all.
static void demand_note(void *data, Item merged, Item type, bool is_class) {
    Flow *flow = data;
    if (type.tag != ITEM_OBJECT || type.dimensions != merged.dimensions)
        return;
    int depth = hierarchy_depth(flow->hierarchy, flow->machine.names->pdata[type.id]);
    if (depth > 0)
        demand_raise(flow, merged, (Demand){type, depth == DEPTH_UNKNOWN && !is_class ? 1 : 2 * depth});
}

static bool is_reference(Item item) {
    return item.tag == ITEM_OBJECT || item.tag == ITEM_MERGED || item.tag == ITEM_NULL;
}

static Item item_merge(Item known, Item incoming, uint32_t id) {
    if (item_equal(known, incoming))
        return known;
    if (!is_reference(known) || !is_reference(incoming))
        return (Item){0};
    if (known.tag == ITEM_NULL || incoming.tag == ITEM_NULL)
        return known.tag == ITEM_NULL ? incoming : known;
    return (Item){ITEM_MERGED, MIN(known.dimensions, incoming.dimensions), id};
}

// Once the types have settled, this hands what is demanded of a merged item back to those that flow into it.
static void frame_merge(Flow *flow, uint32_t bci, const Frame *incoming) {
    uint32_t index = flow->frame_of[bci];
    Frame *known = flow->frames->pdata[index];
    if (!known) {
        flow->frames->pdata[index] = g_memdup2(incoming, sizeof(Frame) + incoming->height * sizeof(Item));
        flow->pending[bci] = flow->changed = true;
        return;
    }
    flow->machine.broken |= known->height != incoming->height;
    for (uint32_t i = 0; i < known->height && !flow->machine.broken; i++) {
        Item from = incoming->slots[i];
        Item merged = item_merge(known->slots[i], from, index * flow->machine.capacity + i);
        if (!item_equal(merged, known->slots[i]))
            flow->pending[bci] = flow->changed = true;
        known->slots[i] = merged;
        if (flow->machine.demand && from.tag == ITEM_MERGED && merged.tag == ITEM_MERGED &&
            from.dimensions == merged.dimensions && demand_of(flow, merged))
            demand_raise(flow, from, *demand_of(flow, merged));
    }
}

static void handlers_merge(Flow *flow, uint32_t bci) {
    Machine *machine = &flow->machine;
    const GArray *handlers = machine->body->handlers;
    Frame *frame = machine->frame;
    for (guint i = 0; i < handlers->len && !machine->broken; i++) {
        ExceptionHandler handler = g_array_index(handlers, ExceptionHandler, i);
        if (bci < handler.start || bci >= handler.end)
            continue;
        if (handler.handler >= flow->size || machine->capacity == machine->locals) {
            machine->broken = true;
            return;
        }
        uint32_t height = frame->height;
        Item covered = frame->slots[machine->locals];
        frame->height = machine->locals + 1;
        frame->slots[machine->locals] =
            machine_class_item(machine, handler.class_index ? constants_text(machine->constants, handler.class_index)
                                                            : "java/lang/Throwable");
        frame_merge(flow, handler.handler, frame);
        frame->height = height;
        frame->slots[machine->locals] = covered;
    }
}

// Runs from the machine's frame at `bci` up to the next frame, or a jump.
static void block_run(Flow *flow, uint32_t bci) {
    Machine *machine = &flow->machine;
    Instruction instruction;
    do {
        machine->broken |= !instruction_decode(machine->body->code, flow->size, bci, &instruction);
        if (machine->broken)
            return;
        memset(flow->reached + bci, true, instruction.length);
        handlers_merge(flow, bci);
        machine_step(machine, &instruction);
        if (instruction.opcode == OP_INVOKESPECIAL) // HotSpot checks a constructor's handlers on both sides of it
            handlers_merge(flow, bci);
        if (jumps(&instruction))
            frame_merge(flow, instruction.target, machine->frame);
        for (uint32_t i = 0; i < instruction.case_count; i++)
            frame_merge(flow, instruction_case(&instruction, i).target, machine->frame);
        if (!falls_through(&instruction))
            return;
        bci += instruction.length;
    } while (bci >= flow->size || flow->frame_of[bci] < 0);
    frame_merge(flow, bci, machine->frame);
}

// Runs the pending blocks or, with `all`, every one that is reached, until nothing changes.
static void flow_settle(Flow *flow, bool all) {
    Machine *machine = &flow->machine;
    do {
        flow->changed = false;
        for (uint32_t bci = 0; bci < flow->size && !machine->broken; bci++) {
            const Frame *frame = flow->frame_of[bci] < 0 ? NULL : flow->frames->pdata[flow->frame_of[bci]];
            if (!frame || !(all || flow->pending[bci]))
                continue;
            flow->pending[bci] = false;
            memcpy(machine->frame, frame, sizeof(Frame) + frame->height * sizeof(Item));
            block_run(flow, bci);
        }
    } while (flow->changed && !machine->broken);
}

static void item_put(Flow *flow, Item item, GByteArray *out) {
    if (item.tag == ITEM_MERGED) {
        const Demand *demand = demand_of(flow, item);
        item.tag = ITEM_OBJECT;
        item.id = (demand ? demand->type : machine_class_item(&flow->machine, "java/lang/Object")).id;
    }
    put_u8(out, item.tag);
    if (item.tag == ITEM_UNINITIALIZED)
        put_u16(out, item.id);
    if (item.tag != ITEM_OBJECT)
        return;
    const char *element = flow->machine.names->pdata[item.id];
    bool wrapped = item.dimensions > 0 && *element != '[';
    g_autofree char *brackets = g_strnfill(item.dimensions, '[');
    g_autofree char *name = g_strconcat(brackets, wrapped ? "L" : "", element, wrapped ? ";" : "", NULL);
    put_u16(out, constants_class(flow->machine.constants, name));
}

static void items_put(Flow *flow, const Item *items, uint32_t slots, GByteArray *out) {
    guint count_at = out->len;
    put_u16(out, 0);
    for (uint32_t i = 0, count = 0; i < slots; i += items[i].tag == ITEM_LONG || items[i].tag == ITEM_DOUBLE ? 2 : 1) {
        item_put(flow, items[i], out);
        patch_u16(out, count_at, ++count);
    }
}

static GByteArray *frames_put(Flow *flow) {
    Machine *machine = &flow->machine;
    GByteArray *out = g_byte_array_new();
    uint16_t count = 0;
    put_u16(out, 0);
    for (uint32_t bci = 0, next = 0; bci < flow->size; bci++) {
        const Frame *frame = flow->frame_of[bci] < 0 ? NULL : flow->frames->pdata[flow->frame_of[bci]];
        if (!flow->reached[bci])
            machine->body->code[bci] = bci + 1 == flow->size || flow->reached[bci + 1] ? OP_ATHROW : OP_NOP;
        if (!frame && (flow->reached[bci] || !flow->reached[bci - 1]))
            continue;
        put_u8(out, FULL_FRAME);
        put_u16(out, bci - next);
        next = bci + 1;
        patch_u16(out, 0, ++count);
        Item thrown = machine_class_item(machine, "java/lang/Throwable");
        uint32_t locals = frame ? machine->locals : 0;
        while (locals > 0 && frame->slots[locals - 1].tag == ITEM_TOP)
            locals--;
        items_put(flow, frame ? frame->slots : NULL, locals, out);
        items_put(flow, frame ? frame->slots + machine->locals : &thrown, frame ? frame->height - machine->locals : 1,
                  out);
    }
    return out;
}

GByteArray *stack_map_infer(const MethodBody *body, Constants *constants, Hierarchy *hierarchy) {
    uint32_t size = body->method->code_size;
    g_auto(Flow) flow = {.hierarchy = hierarchy,
                         .size = size,
                         .frame_of = memset(g_new(int32_t, size), 0xff, size * sizeof(int32_t)),
                         .frames = g_ptr_array_new_with_free_func(g_free),
                         .pending = g_new0(bool, size),
                         .reached = g_new0(bool, size),
                         .demands = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    machine_init(&flow.machine, body, constants);
    frames_place(&flow, body);
    if (flow.frames->len == 0 || (uint64_t)flow.frames->len * flow.machine.capacity > MAX_SLOTS)
        return NULL;
    if (flow.frame_of[0] < 0)
        block_run(&flow, 0);
    else
        frame_merge(&flow, 0, flow.machine.frame);
    flow_settle(&flow, false);
    flow.machine.demand = demand_note;
    flow.machine.data = &flow;
    flow_settle(&flow, true);
    return flow.machine.broken ? NULL : frames_put(&flow);
}

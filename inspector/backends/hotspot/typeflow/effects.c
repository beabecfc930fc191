// What each instruction does to the types of the locals and operands.
#include "backends/hotspot/metadata/descriptor.h"
#include "backends/hotspot/typeflow/type_flow.h"
#include "model/fields.h"

static VerificationType reference_type(const TypeFlow *flow, VerificationType exact) {
    return flow->body->class_at ? exact : (VerificationType){.tag = ITEM_OBJECT};
}

static VerificationType object_type(TypeFlow *flow, const char *name, size_t length, size_t dimensions) {
    if (!flow->body->class_at)
        return (VerificationType){.tag = ITEM_OBJECT};
    char *copy = g_strndup(name, length);
    void *id;
    if (g_hash_table_lookup_extended(flow->name_ids, copy, NULL, &id)) {
        g_free(copy);
    } else {
        id = GUINT_TO_POINTER(flow->names->len);
        g_ptr_array_add(flow->names, copy);
        g_hash_table_insert(flow->name_ids, copy, id);
    }
    return (VerificationType){ITEM_OBJECT, dimensions, GPOINTER_TO_UINT(id)};
}

static VerificationType descriptor_type(TypeFlow *flow, const char *type) {
    size_t dimensions = strspn(type, "[");
    const char *element = type + dimensions;
    if (*element == 'L')
        return object_type(flow, element + 1, strcspn(element + 1, ";"), dimensions);
    if (dimensions)
        return object_type(flow, element - 1, 2, dimensions - 1);
    return (VerificationType){.tag = *type == 'J'   ? ITEM_LONG
                                     : *type == 'D' ? ITEM_DOUBLE
                                     : *type == 'F' ? ITEM_FLOAT
                                                    : ITEM_INT};
}

VerificationType type_of_class(TypeFlow *flow, const char *name) {
    return *name == '[' ? descriptor_type(flow, name) : object_type(flow, name, strlen(name), 0);
}

static VerificationType entry_type(TypeFlow *flow, uint16_t index) {
    return type_of_class(flow, flow->body->class_at ? flow->body->class_at(flow->body->pool, index) : "");
}

static void push_slot(TypeFlow *flow, VerificationType item) {
    flow->broken |= flow->current->height == flow->capacity;
    if (!flow->broken)
        flow->current->slots[flow->current->height++] = item;
}

static void push(TypeFlow *flow, VerificationType item) {
    push_slot(flow, item);
    if (type_width(item) == 2)
        push_slot(flow, (VerificationType){0});
}

static void push_type(TypeFlow *flow, const char *type) {
    if (*type != 'V')
        push(flow, descriptor_type(flow, type));
}

// Returns the deepest of the slots.
static VerificationType pop(TypeFlow *flow, unsigned slots) {
    flow->broken |= flow->current->height - flow->locals < slots;
    if (flow->broken || slots == 0)
        return (VerificationType){0};
    flow->current->height -= slots;
    return flow->current->slots[flow->current->height];
}

static VerificationType pop_as(TypeFlow *flow, VerificationType type, bool is_class) {
    VerificationType item = pop(flow, type_width(type));
    if (item.tag == ITEM_MERGED && flow->on_use)
        flow->on_use(flow, item, type, is_class);
    return item;
}

static void store(TypeFlow *flow, uint32_t local, VerificationType item) {
    VerificationType *slots = flow->current->slots;
    flow->broken |= local + type_width(item) > flow->locals;
    if (flow->broken)
        return;
    if (local > 0 && type_width(slots[local - 1]) == 2)
        slots[local - 1] = (VerificationType){0};
    slots[local + type_width(item) - 1] = (VerificationType){0};
    slots[local] = item;
}

void type_flow_enter(TypeFlow *flow) {
    const MethodBody *body = flow->body;
    const Method *method = body->method;
    uint32_t local = 0;
    if (!(method->access & ACCESS_STATIC)) {
        bool constructs = body->class_at && g_str_equal(method->name, "<init>") && method->holder->super;
        store(flow, local++,
              constructs ? (VerificationType){.tag = ITEM_UNINITIALIZED_THIS} : entry_type(flow, body->this_class));
    }
    for (const char *type = descriptor_skip(body->descriptor); *type && *type != ')'; type = descriptor_skip(type)) {
        VerificationType item = descriptor_type(flow, type);
        store(flow, local, item);
        local += type_width(item);
    }
}

static const char *descriptor_of(const TypeFlow *flow, uint16_t index) {
    return flow->body->descriptor_at(flow->body->pool, index);
}

const char *constant_descriptor(PoolTag tag) {
    static const char *const types[TAG_INVOKE_DYNAMIC + 1] = {[TAG_INTEGER] = "I",
                                                              [TAG_FLOAT] = "F",
                                                              [TAG_LONG] = "J",
                                                              [TAG_DOUBLE] = "D",
                                                              [TAG_CLASS] = "Ljava/lang/Class;",
                                                              [TAG_STRING] = "Ljava/lang/String;",
                                                              [TAG_METHOD_HANDLE] = "Ljava/lang/invoke/MethodHandle;",
                                                              [TAG_METHOD_TYPE] = "Ljava/lang/invoke/MethodType;"};
    return tag < G_N_ELEMENTS(types) ? types[tag] : NULL;
}

static void field_access(TypeFlow *flow, const Instruction *instruction) {
    VerificationType type = descriptor_type(flow, descriptor_of(flow, instruction->index));
    bool stores = instruction->opcode == OP_PUTFIELD || instruction->opcode == OP_PUTSTATIC;
    if (stores)
        pop_as(flow, type, false);
    if (instruction->opcode >= OP_GETFIELD)
        pop_as(flow, entry_type(flow, instruction->index), true);
    if (!stores)
        push(flow, type);
}

static void invoke(TypeFlow *flow, const Instruction *instruction) {
    enum { MAX_PARAMETERS = 255 };
    const char *descriptor = descriptor_of(flow, instruction->index);
    const char *parameters[MAX_PARAMETERS];
    size_t count = 0;
    for (const char *type = descriptor_skip(descriptor); *type && *type != ')' && count < MAX_PARAMETERS;
         type = descriptor_skip(type))
        parameters[count++] = type;
    while (count > 0)
        pop_as(flow, descriptor_type(flow, parameters[--count]), false);
    VerificationType own = entry_type(flow, flow->body->this_class);
    if (instruction->opcode == OP_INVOKEVIRTUAL) {
        pop_as(flow, entry_type(flow, instruction->index), true);
    } else if (instruction->opcode == OP_INVOKEINTERFACE) {
        pop(flow, 1);
    } else if (instruction->opcode == OP_INVOKESPECIAL) {
        VerificationType receiver = pop_as(flow, own, true);
        VerificationType made = receiver.tag == ITEM_UNINITIALIZED ? entry_type(flow, instruction->index) : own;
        bool constructs = receiver.tag == ITEM_UNINITIALIZED || receiver.tag == ITEM_UNINITIALIZED_THIS;
        for (uint32_t i = 0; constructs && i < flow->current->height; i++)
            if (type_equal(flow->current->slots[i], receiver))
                flow->current->slots[i] = made;
    }
    push_type(flow, descriptor_result(descriptor));
}

// Both kinds of instruction come in the order int, long, float, double, reference.
static void local_access(TypeFlow *flow, const Instruction *instruction, uint8_t general, uint8_t first_short) {
    enum { SHORT_FORMS = 4 };
    bool is_short = instruction->opcode >= first_short;
    unsigned kind = is_short ? (instruction->opcode - first_short) / SHORT_FORMS : instruction->opcode - general;
    uint32_t local = is_short ? (instruction->opcode - first_short) % SHORT_FORMS : instruction->index;
    if (general == OP_ISTORE)
        store(flow, local, pop(flow, 1 + kind % 2));
    else if (local < flow->locals)
        push(flow, flow->current->slots[local]);
    else
        flow->broken = true;
}

// Pops the top slots, and pushes them again in the order of the digits, where 0 is the deepest.
static void shuffle(TypeFlow *flow, unsigned count, const char *order) {
    VerificationType taken[4];
    for (unsigned i = count; i-- > 0;)
        taken[i] = pop(flow, 1);
    for (; *order; order++)
        push_slot(flow, taken[*order - '0']);
}

static void element_load(TypeFlow *flow) {
    VerificationType array = pop(flow, 2);
    flow->broken |= flow->body->class_at && array.dimensions == 0 && array.tag != ITEM_NULL;
    array.dimensions -= array.dimensions > 0;
    push(flow, array);
}

// For the instructions that deal in primitives alone: the slots that one pops, and the type that it pushes.
static const char *simple_effect(uint8_t opcode) {
    static const char *const constants[] = {"0I", "0I", "0I", "0I", "0I", "0I", "0I", "0J",
                                            "0J", "0F", "0F", "0F", "0D", "0D", "0I", "0I"};
    static const char *const loads[] = {"2I", "2J", "2F", "2D", NULL, "2I", "2I", "2I"};
    static const char *const binary[] = {"2I", "4J", "2F", "4D"};
    static const char *const conversions[] = {"1J", "1F", "1D", "2I", "2F", "2D", "1I", "1J", "1D", "2I",
                                              "2J", "2F", "1I", "1I", "1I", "4I", "2I", "2I", "4I", "4I"};
    switch (opcode) {
    case OP_ICONST_M1 ... OP_SIPUSH:
        return constants[opcode - OP_ICONST_M1];
    case OP_IALOAD ... OP_SALOAD:
        return loads[opcode - OP_IALOAD];
    case OP_IASTORE ... OP_SASTORE:
        return opcode == OP_LASTORE || opcode == OP_DASTORE ? "4V" : "3V";
    case OP_IADD ... OP_DREM:
        return binary[(opcode - OP_IADD) % 4];
    case OP_ISHL ... OP_LUSHR:
        return (opcode - OP_ISHL) % 2 ? "3J" : "2I";
    case OP_IAND ... OP_LXOR:
        return binary[(opcode - OP_IAND) % 2];
    case OP_I2L ... OP_DCMPG:
        return conversions[opcode - OP_I2L];
    case OP_POP:
    case OP_IFEQ ... OP_IFLE:
    case OP_TABLESWITCH ... OP_LOOKUPSWITCH:
    case OP_MONITORENTER ... OP_MONITOREXIT:
    case OP_IFNULL ... OP_IFNONNULL:
        return "1V";
    case OP_POP2:
    case OP_IF_ICMPEQ ... OP_IF_ACMPNE:
        return "2V";
    case OP_ARRAYLENGTH:
    case OP_INSTANCEOF:
        return "1I";
    default:
        return "0V";
    }
}

// An allocation of an array, or a cast.
static void reference_make(TypeFlow *flow, const Instruction *instruction) {
    if (instruction->opcode == OP_NEWARRAY) {
        pop(flow, 1);
        push_type(flow, (char[]){'[', "ZCFDBSIJ"[(instruction->value - TYPE_BOOLEAN) & 7], '\0'});
        return;
    }
    pop(flow, instruction->opcode == OP_MULTIANEWARRAY ? instruction->value : 1);
    VerificationType type = entry_type(flow, instruction->index);
    type.dimensions += instruction->opcode == OP_ANEWARRAY;
    push(flow, reference_type(flow, type));
}

void type_flow_step(TypeFlow *flow, const Instruction *instruction) {
    static const struct {
        unsigned count;
        const char *order;
    } shuffles[] = {{1, "00"}, {2, "101"}, {3, "2012"}, {2, "0101"}, {3, "12012"}, {4, "230123"}, {2, "10"}};
    uint8_t opcode = instruction->opcode;
    switch (opcode) {
    case OP_ACONST_NULL:
        push(flow, reference_type(flow, (VerificationType){.tag = ITEM_NULL}));
        break;
    case OP_LDC ... OP_LDC2_W:
        push_type(flow, descriptor_of(flow, instruction->index));
        break;
    case OP_ILOAD ... OP_ALOAD_3:
        local_access(flow, instruction, OP_ILOAD, OP_ILOAD_0);
        break;
    case OP_ISTORE ... OP_ASTORE_3:
        local_access(flow, instruction, OP_ISTORE, OP_ISTORE_0);
        break;
    case OP_AALOAD:
        element_load(flow);
        break;
    case OP_DUP ... OP_SWAP:
        shuffle(flow, shuffles[opcode - OP_DUP].count, shuffles[opcode - OP_DUP].order);
        break;
    case OP_ARETURN:
        pop_as(flow, descriptor_type(flow, descriptor_result(flow->body->descriptor)), false);
        break;
    case OP_ATHROW:
        pop_as(flow, type_of_class(flow, "java/lang/Throwable"), true);
        break;
    case OP_GETSTATIC ... OP_PUTFIELD:
        field_access(flow, instruction);
        break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC:
        invoke(flow, instruction);
        break;
    case OP_NEW:
        push(flow, reference_type(flow, (VerificationType){ITEM_UNINITIALIZED, .id = instruction->bci}));
        break;
    case OP_NEWARRAY ... OP_ANEWARRAY:
    case OP_MULTIANEWARRAY:
    case OP_CHECKCAST:
        reference_make(flow, instruction);
        break;
    case OP_JSR:
    case OP_JSR_W:
    case OP_RET:
        flow->broken = true;
        break;
    default:
        pop(flow, simple_effect(opcode)[0] - '0');
        push_type(flow, simple_effect(opcode) + 1);
    }
}

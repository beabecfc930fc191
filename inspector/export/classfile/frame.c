#include "export/classfile/frame.h"

#include "backends/hotspot/metadata/descriptor.h"
#include "model/fields.h"

static Item object_item(Machine *machine, const char *name, size_t length, size_t dimensions) {
    char *copy = g_strndup(name, length);
    void *id;
    if (g_hash_table_lookup_extended(machine->name_ids, copy, NULL, &id)) {
        g_free(copy);
    } else {
        id = GUINT_TO_POINTER(machine->names->len);
        g_ptr_array_add(machine->names, copy);
        g_hash_table_insert(machine->name_ids, copy, id);
    }
    return (Item){ITEM_OBJECT, dimensions, GPOINTER_TO_UINT(id)};
}

static Item descriptor_item(Machine *machine, const char *type) {
    size_t dimensions = strspn(type, "[");
    const char *element = type + dimensions;
    if (*element == 'L')
        return object_item(machine, element + 1, strcspn(element + 1, ";"), dimensions);
    if (dimensions)
        return object_item(machine, element - 1, 2, dimensions - 1);
    return (Item){.tag = *type == 'J' ? ITEM_LONG : *type == 'D' ? ITEM_DOUBLE : *type == 'F' ? ITEM_FLOAT : ITEM_INT};
}

Item machine_class_item(Machine *machine, const char *name) {
    return *name == '[' ? descriptor_item(machine, name) : object_item(machine, name, strlen(name), 0);
}

static Item entry_item(Machine *machine, uint16_t index) {
    return machine_class_item(machine, constants_text(machine->constants, index));
}

static unsigned item_width(Item item) {
    return item.tag == ITEM_LONG || item.tag == ITEM_DOUBLE ? 2 : 1;
}

static void push_slot(Machine *machine, Item item) {
    machine->broken |= machine->frame->height == machine->capacity;
    if (!machine->broken)
        machine->frame->slots[machine->frame->height++] = item;
}

static void push(Machine *machine, Item item) {
    push_slot(machine, item);
    if (item_width(item) == 2)
        push_slot(machine, (Item){0});
}

static void push_type(Machine *machine, const char *type) {
    if (*type != 'V')
        push(machine, descriptor_item(machine, type));
}

// Returns the deepest of the slots.
static Item pop(Machine *machine, unsigned slots) {
    machine->broken |= machine->frame->height - machine->locals < slots;
    if (machine->broken || slots == 0)
        return (Item){0};
    machine->frame->height -= slots;
    return machine->frame->slots[machine->frame->height];
}

static Item pop_as(Machine *machine, Item type, bool is_class) {
    Item item = pop(machine, item_width(type));
    if (item.tag == ITEM_MERGED && machine->demand)
        machine->demand(machine->data, item, type, is_class);
    return item;
}

static void store(Machine *machine, uint32_t local, Item item) {
    Item *slots = machine->frame->slots;
    machine->broken |= local + item_width(item) > machine->locals;
    if (machine->broken)
        return;
    if (local > 0 && item_width(slots[local - 1]) == 2)
        slots[local - 1] = (Item){0};
    slots[local + item_width(item) - 1] = (Item){0};
    slots[local] = item;
}

void machine_init(Machine *machine, const MethodBody *body, Constants *constants) {
    const Method *method = body->method;
    uint32_t capacity = method->max_locals + method->max_stack;
    *machine = (Machine){body,
                         constants,
                         g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         method->max_locals,
                         capacity,
                         .frame = g_malloc0(sizeof(Frame) + capacity * sizeof(Item))};
    machine->frame->height = machine->locals;
    uint32_t local = 0;
    if (!(method->access & ACCESS_STATIC)) {
        bool constructs = g_str_equal(method->name, "<init>") && method->holder->super;
        store(machine, local++,
              constructs ? (Item){.tag = ITEM_UNINITIALIZED_THIS} : entry_item(machine, body->this_class));
    }
    const char *descriptor = constants_text(constants, method->descriptor_index);
    for (const char *type = descriptor_skip(descriptor); *type && *type != ')'; type = descriptor_skip(type)) {
        Item item = descriptor_item(machine, type);
        store(machine, local, item);
        local += item_width(item);
    }
}

void machine_clear(Machine *machine) {
    g_hash_table_unref(machine->name_ids);
    g_ptr_array_unref(machine->names);
    g_free(machine->frame);
}

// The name and type of a member, a call site or a dynamic constant.
static const PoolEntry *name_and_type(const Machine *machine, uint16_t index) {
    return constants_entry(machine->constants, constants_entry(machine->constants, index)->second);
}

static const char *descriptor_of(const Machine *machine, uint16_t index) {
    return constants_text(machine->constants, name_and_type(machine, index)->second);
}

static void constant_load(Machine *machine, uint16_t index) {
    static const char *const types[TAG_INVOKE_DYNAMIC + 1] = {[TAG_INTEGER] = "I",
                                                              [TAG_FLOAT] = "F",
                                                              [TAG_LONG] = "J",
                                                              [TAG_DOUBLE] = "D",
                                                              [TAG_CLASS] = "Ljava/lang/Class;",
                                                              [TAG_STRING] = "Ljava/lang/String;",
                                                              [TAG_METHOD_HANDLE] = "Ljava/lang/invoke/MethodHandle;",
                                                              [TAG_METHOD_TYPE] = "Ljava/lang/invoke/MethodType;"};
    push_type(machine, types[constants_entry(machine->constants, index)->tag] ?: descriptor_of(machine, index));
}

static Item holder_item(Machine *machine, uint16_t member) {
    return entry_item(machine, constants_entry(machine->constants, member)->first);
}

static void field_access(Machine *machine, const Instruction *instruction) {
    Item type = descriptor_item(machine, descriptor_of(machine, instruction->index));
    bool stores = instruction->opcode == OP_PUTFIELD || instruction->opcode == OP_PUTSTATIC;
    if (stores)
        pop_as(machine, type, false);
    if (instruction->opcode >= OP_GETFIELD)
        pop_as(machine, holder_item(machine, instruction->index), true);
    if (!stores)
        push(machine, type);
}

static void invoke(Machine *machine, const Instruction *instruction) {
    enum { MAX_PARAMETERS = 255 };
    const char *descriptor = descriptor_of(machine, instruction->index);
    const char *parameters[MAX_PARAMETERS];
    size_t count = 0;
    for (const char *type = descriptor_skip(descriptor); *type && *type != ')' && count < MAX_PARAMETERS;
         type = descriptor_skip(type))
        parameters[count++] = type;
    while (count > 0)
        pop_as(machine, descriptor_item(machine, parameters[--count]), false);
    Item own = entry_item(machine, machine->body->this_class);
    if (instruction->opcode == OP_INVOKEVIRTUAL) {
        pop_as(machine, holder_item(machine, instruction->index), true);
    } else if (instruction->opcode == OP_INVOKEINTERFACE) {
        pop(machine, 1);
    } else if (instruction->opcode == OP_INVOKESPECIAL) {
        Item receiver = pop_as(machine, own, true);
        Item made = receiver.tag == ITEM_UNINITIALIZED ? holder_item(machine, instruction->index) : own;
        bool constructs = receiver.tag == ITEM_UNINITIALIZED || receiver.tag == ITEM_UNINITIALIZED_THIS;
        for (uint32_t i = 0; constructs && i < machine->frame->height; i++)
            if (item_equal(machine->frame->slots[i], receiver))
                machine->frame->slots[i] = made;
    }
    push_type(machine, descriptor_result(descriptor));
}

// Both kinds of instruction come in the order int, long, float, double, reference.
static void local_access(Machine *machine, const Instruction *instruction, uint8_t general, uint8_t first_short) {
    enum { SHORT_FORMS = 4 };
    bool is_short = instruction->opcode >= first_short;
    unsigned kind = is_short ? (instruction->opcode - first_short) / SHORT_FORMS : instruction->opcode - general;
    uint32_t local = is_short ? (instruction->opcode - first_short) % SHORT_FORMS : instruction->index;
    if (general == OP_ISTORE)
        store(machine, local, pop(machine, 1 + kind % 2));
    else if (local < machine->locals)
        push(machine, machine->frame->slots[local]);
    else
        machine->broken = true;
}

// Pops the top slots, and pushes them again in the order of the digits, where 0 is the deepest.
static void shuffle(Machine *machine, unsigned count, const char *order) {
    Item taken[4];
    for (unsigned i = count; i-- > 0;)
        taken[i] = pop(machine, 1);
    for (; *order; order++)
        push_slot(machine, taken[*order - '0']);
}

static void element_load(Machine *machine) {
    Item array = pop(machine, 2);
    machine->broken |= array.dimensions == 0 && array.tag != ITEM_NULL;
    array.dimensions -= array.dimensions > 0;
    push(machine, array);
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
static void reference_make(Machine *machine, const Instruction *instruction) {
    if (instruction->opcode == OP_NEWARRAY) {
        pop(machine, 1);
        push_type(machine, (char[]){'[', "ZCFDBSIJ"[(instruction->value - TYPE_BOOLEAN) & 7], '\0'});
        return;
    }
    pop(machine, instruction->opcode == OP_MULTIANEWARRAY ? instruction->value : 1);
    Item type = entry_item(machine, instruction->index);
    type.dimensions += instruction->opcode == OP_ANEWARRAY;
    push(machine, type);
}

void machine_step(Machine *machine, const Instruction *instruction) {
    static const struct {
        unsigned count;
        const char *order;
    } shuffles[] = {{1, "00"}, {2, "101"}, {3, "2012"}, {2, "0101"}, {3, "12012"}, {4, "230123"}, {2, "10"}};
    uint8_t opcode = instruction->opcode;
    switch (opcode) {
    case OP_ACONST_NULL:
        push(machine, (Item){.tag = ITEM_NULL});
        break;
    case OP_LDC ... OP_LDC2_W:
        constant_load(machine, instruction->index);
        break;
    case OP_ILOAD ... OP_ALOAD_3:
        local_access(machine, instruction, OP_ILOAD, OP_ILOAD_0);
        break;
    case OP_ISTORE ... OP_ASTORE_3:
        local_access(machine, instruction, OP_ISTORE, OP_ISTORE_0);
        break;
    case OP_AALOAD:
        element_load(machine);
        break;
    case OP_DUP ... OP_SWAP:
        shuffle(machine, shuffles[opcode - OP_DUP].count, shuffles[opcode - OP_DUP].order);
        break;
    case OP_ARETURN: {
        const char *descriptor = constants_text(machine->constants, machine->body->method->descriptor_index);
        pop_as(machine, descriptor_item(machine, descriptor_result(descriptor)), false);
        break;
    }
    case OP_ATHROW:
        pop_as(machine, machine_class_item(machine, "java/lang/Throwable"), true);
        break;
    case OP_GETSTATIC ... OP_PUTFIELD:
        field_access(machine, instruction);
        break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC:
        invoke(machine, instruction);
        break;
    case OP_NEW:
        push(machine, (Item){ITEM_UNINITIALIZED, .id = instruction->bci});
        break;
    case OP_NEWARRAY ... OP_ANEWARRAY:
    case OP_MULTIANEWARRAY:
    case OP_CHECKCAST:
        reference_make(machine, instruction);
        break;
    case OP_JSR:
    case OP_JSR_W:
    case OP_RET:
        machine->broken = true;
        break;
    default:
        pop(machine, simple_effect(opcode)[0] - '0');
        push_type(machine, simple_effect(opcode) + 1);
    }
}

// Where two classes meet at a jump target, their common superclass may be unknown, since a VM that does not verify need
// not have loaded them. The code's later uses of the value tell as much as the verifier will ask, so the merged type
// becomes the most specific class that it is used as.
#include "export/classfile/stack_map.h"

#include "export/classfile/output.h"

enum { FULL_FRAME = 255 };

// The most specific class that a merged type is used as.
typedef struct {
    VerificationType type;
    int rank; // higher for a type that is more specific
} Bound;

typedef struct {
    TypeFlow flow;
    Hierarchy *hierarchy;
    GHashTable *bounds; // from a merged type's id
} StackMap;

static Bound *bound_of(const TypeFlow *flow, VerificationType merged) {
    return g_hash_table_lookup(((const StackMap *)flow)->bounds, GUINT_TO_POINTER(merged.id));
}

static void bound_raise(TypeFlow *flow, VerificationType merged, Bound bound) {
    const Bound *known = bound_of(flow, merged);
    if (known && known->rank >= bound.rank)
        return;
    g_hash_table_insert(((const StackMap *)flow)->bounds, GUINT_TO_POINTER(merged.id), g_memdup2(&bound, sizeof bound));
    flow->changed = true;
}

// All the classes that a value is used as lie on one chain. The verifier lets anything pass for an interface. A class
// that is not loaded is below all that are, unless it is an interface after all.
static void use_note(TypeFlow *flow, VerificationType merged, VerificationType type, bool is_class) {
    if (type.tag != ITEM_OBJECT || type.dimensions != merged.dimensions)
        return;
    int depth = hierarchy_depth(((const StackMap *)flow)->hierarchy, flow->names->pdata[type.id]);
    if (depth > 0)
        bound_raise(flow, merged, (Bound){type, depth == DEPTH_UNKNOWN && !is_class ? 1 : 2 * depth});
}

// A merged type that flows into another is used as whatever that one is used as.
static void merge_note(TypeFlow *flow, VerificationType from, VerificationType into) {
    if (from.dimensions == into.dimensions && bound_of(flow, into))
        bound_raise(flow, from, *bound_of(flow, into));
}

static void item_put(TypeFlow *flow, VerificationType item, GByteArray *out) {
    if (item.tag == ITEM_MERGED) {
        const Bound *bound = bound_of(flow, item);
        item.tag = ITEM_OBJECT;
        item.id = (bound ? bound->type : type_of_class(flow, "java/lang/Object")).id;
    }
    put_u8(out, item.tag);
    if (item.tag == ITEM_UNINITIALIZED)
        put_u16(out, item.id);
    if (item.tag != ITEM_OBJECT)
        return;
    const char *element = flow->names->pdata[item.id];
    bool wrapped = item.dimensions > 0 && *element != '[';
    g_autofree char *brackets = g_strnfill(item.dimensions, '[');
    g_autofree char *name = g_strconcat(brackets, wrapped ? "L" : "", element, wrapped ? ";" : "", NULL);
    put_u16(out, constants_class(flow->body->pool, name));
}

static void items_put(TypeFlow *flow, const VerificationType *items, uint32_t slots, GByteArray *out) {
    guint count_at = out->len;
    put_u16(out, 0);
    for (uint32_t i = 0, count = 0; i < slots; i += type_width(items[i])) {
        item_put(flow, items[i], out);
        patch_u16(out, count_at, ++count);
    }
}

static GByteArray *frames_put(TypeFlow *flow) {
    GByteArray *out = g_byte_array_new();
    uint16_t count = 0;
    put_u16(out, 0);
    for (uint32_t bci = 0, next = 0; bci < flow->body->method->code_size; bci++) {
        const TypeState *frame = type_flow_state(flow, bci);
        if (!flow->reached[bci])
            flow->body->code[bci] =
                bci + 1 == flow->body->method->code_size || flow->reached[bci + 1] ? OP_ATHROW : OP_NOP;
        if (!frame && (flow->reached[bci] || !flow->reached[bci - 1]))
            continue;
        put_u8(out, FULL_FRAME);
        put_u16(out, bci - next);
        next = bci + 1;
        patch_u16(out, 0, ++count);
        VerificationType thrown = type_of_class(flow, "java/lang/Throwable");
        uint32_t locals = frame ? flow->locals : 0;
        while (locals > 0 && frame->slots[locals - 1].tag == ITEM_TOP)
            locals--;
        items_put(flow, frame ? frame->slots : NULL, locals, out);
        items_put(flow, frame ? frame->slots + flow->locals : &thrown, frame ? frame->height - flow->locals : 1, out);
    }
    return out;
}

static const char *descriptor_at(void *constants, uint16_t index) {
    const PoolEntry *entry = constants_entry(constants, index);
    return constant_descriptor(entry->tag)
               ?: constants_text(constants, constants_entry(constants, entry->second)->second);
}

static const char *class_at(void *constants, uint16_t index) {
    const PoolEntry *entry = constants_entry(constants, index);
    return constants_text(constants, entry->tag == TAG_CLASS ? index : entry->first);
}

GByteArray *stack_map_infer(MethodBody body, Constants *constants, Hierarchy *hierarchy) {
    body.descriptor = constants_text(constants, body.method->descriptor_index);
    body.pool = constants;
    body.descriptor_at = descriptor_at;
    body.class_at = class_at;
    g_autoptr(GHashTable) bounds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    StackMap map = {.hierarchy = hierarchy, .bounds = bounds};
    TypeFlow *flow = &map.flow;
    type_flow_init(flow, &body);
    if (flow->states->len > 0) {
        type_flow_run(flow);
        flow->on_use = use_note;
        flow->on_merge = merge_note;
        type_flow_settle(flow, true);
    }
    GByteArray *out = flow->broken || flow->states->len == 0 ? NULL : frames_put(flow);
    type_flow_clear(flow);
    return out;
}

#include "class_builder.h"

#include "descriptor.h"

enum { SAME_FRAME_FAR = 251 };

// Items in class file form, and how many they are.
struct section {
    GString *bytes;
    unsigned count;
};

struct class_builder {
    char *name;
    GHashTable *indices; // from a constant's bytes
    struct section constants, interfaces, fields, methods, frames;
    GString *code;
    size_t last_label;
    bool overflowed;
};

static void put_u2(GString *bytes, unsigned value) {
    g_string_append_c(bytes, (char)(value >> 8));
    g_string_append_c(bytes, (char)value);
}

static void put_u4(GString *bytes, uint32_t value) {
    put_u2(bytes, value >> 16);
    put_u2(bytes, value);
}

static void put_bytes(GString *bytes, const GString *more) {
    g_string_append_len(bytes, more->str, (gssize)more->len);
}

static void put_section(GString *bytes, const struct section *section) {
    put_u2(bytes, section->count);
    put_bytes(bytes, section->bytes);
}

static GString *constant_new(enum pool_tag tag) {
    return g_string_append_c(g_string_new(NULL), (char)tag);
}

// Takes ownership of `entry`.
static unsigned constant_add(struct class_builder *builder, GString *entry) {
    g_autoptr(GBytes) key = g_string_free_to_bytes(entry);
    unsigned index = GPOINTER_TO_UINT(g_hash_table_lookup(builder->indices, key));
    if (index)
        return index;
    index = builder->constants.count++;
    builder->overflowed |= index >= UINT16_MAX || g_bytes_get_size(key) > UINT16_MAX;
    g_string_append_len(builder->constants.bytes, g_bytes_get_data(key, NULL), (gssize)g_bytes_get_size(key));
    g_hash_table_insert(builder->indices, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    return index;
}

static unsigned constant_utf8(struct class_builder *builder, const char *text) {
    GString *entry = constant_new(CONSTANT_UTF8);
    put_u2(entry, strlen(text));
    return constant_add(builder, g_string_append(entry, text));
}

static unsigned constant_named(struct class_builder *builder, enum pool_tag tag, const char *text) {
    GString *entry = constant_new(tag);
    put_u2(entry, constant_utf8(builder, text));
    return constant_add(builder, entry);
}

static unsigned constant_pair(struct class_builder *builder, enum pool_tag tag, unsigned first, unsigned second) {
    GString *entry = constant_new(tag);
    put_u2(entry, first);
    put_u2(entry, second);
    return constant_add(builder, entry);
}

struct class_builder *class_builder_new(const char *name) {
    struct class_builder *builder = g_new(struct class_builder, 1);
    *builder = (struct class_builder){
        .name = g_strdup(name),
        .indices = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .constants = {g_string_new(NULL), 1},
        .interfaces = {g_string_new(NULL), 0},
        .fields = {g_string_new(NULL), 0},
        .methods = {g_string_new(NULL), 0},
        .frames = {g_string_new(NULL), 0},
        .code = g_string_new(NULL),
    };
    return builder;
}

void class_builder_free(struct class_builder *builder) {
    GString *buffers[] = {builder->constants.bytes, builder->interfaces.bytes, builder->fields.bytes,
                          builder->methods.bytes,   builder->frames.bytes,     builder->code};
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        g_string_free(buffers[i], true);
    g_hash_table_unref(builder->indices);
    g_free(builder->name);
    g_free(builder);
}

const char *class_builder_name(const struct class_builder *builder) {
    return builder->name;
}

void class_builder_add_interface(struct class_builder *builder, const char *name) {
    unsigned index = constant_named(builder, CONSTANT_CLASS, name);
    for (size_t i = 0; i < builder->interfaces.count; i++)
        if (big_endian_u2((const uint8_t *)builder->interfaces.bytes->str + 2 * i) == index)
            return;
    put_u2(builder->interfaces.bytes, index);
    builder->interfaces.count++;
}

static void add_member(struct class_builder *builder, struct section *section, uint16_t access, const char *name,
                       const char *descriptor, unsigned attribute_count) {
    put_u2(section->bytes, access);
    put_u2(section->bytes, constant_utf8(builder, name));
    put_u2(section->bytes, constant_utf8(builder, descriptor));
    put_u2(section->bytes, attribute_count);
    section->count++;
}

void class_builder_add_field(struct class_builder *builder, uint16_t access, const char *name, const char *descriptor) {
    add_member(builder, &builder->fields, access, name, descriptor, 0);
}

static void put_attribute(struct class_builder *builder, GString *bytes, const char *name, const GString *body) {
    put_u2(bytes, constant_utf8(builder, name));
    put_u4(bytes, body->len);
    put_bytes(bytes, body);
}

void class_builder_add_method(struct class_builder *builder, uint16_t access, const char *name, const char *descriptor,
                              unsigned max_stack) {
    add_member(builder, &builder->methods, access, name, descriptor, !(access & ACC_NATIVE));
    if (access & ACC_NATIVE)
        return;
    g_autoptr(GString) frames = g_string_new(NULL);
    put_section(frames, &builder->frames);
    g_autoptr(GString) body = g_string_new(NULL);
    put_u2(body, max_stack);
    put_u2(body, descriptor_argument_slots(descriptor) + !(access & ACC_STATIC));
    put_u4(body, builder->code->len);
    put_bytes(body, builder->code);
    put_u2(body, 0); // handlers
    put_u2(body, 1); // attributes
    put_attribute(builder, body, "StackMapTable", frames);
    put_attribute(builder, builder->methods.bytes, "Code", body);
    g_string_truncate(builder->code, 0);
    g_string_truncate(builder->frames.bytes, 0);
    builder->frames.count = 0;
}

GBytes *class_builder_finish(struct class_builder *builder) {
    unsigned this_index = constant_named(builder, CONSTANT_CLASS, builder->name);
    unsigned super_index = constant_named(builder, CONSTANT_CLASS, "java/lang/Object");
    GString *bytes = g_string_new(NULL);
    if (builder->overflowed)
        return g_string_free_to_bytes(bytes);
    put_u4(bytes, CLASS_MAGIC);
    put_u4(bytes, CLASS_VERSION_MIN);
    put_section(bytes, &builder->constants);
    put_u2(bytes, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC);
    put_u2(bytes, this_index);
    put_u2(bytes, super_index);
    put_section(bytes, &builder->interfaces);
    put_section(bytes, &builder->fields);
    put_section(bytes, &builder->methods);
    put_u2(bytes, 0); // attributes
    return g_string_free_to_bytes(bytes);
}

void emit_opcode(struct class_builder *builder, enum opcode opcode) {
    g_string_append_c(builder->code, (char)opcode);
}

static void emit_with_operand(struct class_builder *builder, enum opcode opcode, unsigned operand) {
    emit_opcode(builder, opcode);
    put_u2(builder->code, operand);
}

void emit_int(struct class_builder *builder, int32_t value) {
    if (value == (int16_t)value)
        emit_with_operand(builder, OP_SIPUSH, value);
    else
        emit_with_operand(builder, OP_LDC_W, constant_pair(builder, CONSTANT_INTEGER, (uint32_t)value >> 16, value));
}

void emit_string(struct class_builder *builder, const char *text) {
    emit_with_operand(builder, OP_LDC_W, constant_named(builder, CONSTANT_STRING, text));
}

// How far the opcode for a type lies from that for int.
static int opcode_offset(const char *type) {
    static const char order[] = "IJFDLV";
    const char *place = strchr(order, *type == '[' ? 'L' : *type);
    return place ? (int)(place - order) : 0;
}

void emit_load(struct class_builder *builder, const char *type, unsigned local) {
    emit_opcode(builder, OP_ILOAD + opcode_offset(type));
    g_string_append_c(builder->code, (char)local);
}

void emit_return(struct class_builder *builder, const char *type) {
    emit_opcode(builder, OP_IRETURN + opcode_offset(type));
}

void emit_class(struct class_builder *builder, enum opcode opcode, const char *name) {
    emit_with_operand(builder, opcode, constant_named(builder, CONSTANT_CLASS, name));
}

void emit_reference(struct class_builder *builder, enum opcode opcode, enum pool_tag tag,
                    struct member_reference member) {
    unsigned class_index = constant_named(builder, CONSTANT_CLASS, member.class_name);
    unsigned name_index = constant_utf8(builder, member.name);
    unsigned name_and_type =
        constant_pair(builder, CONSTANT_NAME_AND_TYPE, name_index, constant_utf8(builder, member.descriptor));
    emit_with_operand(builder, opcode, constant_pair(builder, tag, class_index, name_and_type));
    if (opcode == OP_INVOKEINTERFACE)
        put_u2(builder->code, (descriptor_argument_slots(member.descriptor) + 1) << 8);
}

void emit_member(struct class_builder *builder, enum opcode opcode, const char *class_name, const char *name,
                 const char *descriptor) {
    enum pool_tag tag = opcode <= OP_PUTFIELD ? CONSTANT_FIELDREF : CONSTANT_METHODREF;
    emit_reference(builder, opcode, tag, (struct member_reference){class_name, name, descriptor});
}

unsigned emit_branch(struct class_builder *builder, enum opcode opcode) {
    unsigned bci = builder->code->len;
    emit_with_operand(builder, opcode, 0);
    return bci;
}

void emit_label(struct class_builder *builder, unsigned branch) {
    size_t bci = builder->code->len;
    builder->overflowed |= bci - branch > INT16_MAX;
    builder->code->str[branch + 1] = (char)((bci - branch) >> 8);
    builder->code->str[branch + 2] = (char)(bci - branch);
    if (builder->frames.count > 0 && builder->last_label == bci)
        return;
    g_string_append_c(builder->frames.bytes, (char)SAME_FRAME_FAR);
    put_u2(builder->frames.bytes, builder->frames.count++ ? bci - builder->last_label - 1 : bci);
    builder->last_label = bci;
}

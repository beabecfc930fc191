#include "export/classfile/classfile.h"

#include "backends/hotspot/metadata/attributes.h"
#include "backends/hotspot/metadata/offsets.h"
#include "backends/hotspot/metadata/pool_table.h"
#include "export/classfile/output.h"
#include "export/classfile/stack_map.h"
#include "model/fields.h"

enum { FIRST_VERSION_THAT_NEEDS_STACK_MAPS = 51, MAX_DEBUG_EXTENSION = 1 << 24 };

typedef struct {
    Vm *vm;
    const Klass *klass;
    Hierarchy *hierarchy;
    ClassInfo info;
    ClassAttributes attributes;
    Constants *constants;
    GByteArray *out; // all that follows the constants
} Writer;

// A list of attributes that is being written. Each attribute ends where the next begins, or the list ends.
typedef struct {
    Writer *writer;
    guint count_at, length_at; // the second is 0 before the first attribute
    uint16_t count;
} Attributes;

static Attributes attributes_begin(Writer *writer) {
    put_u16(writer->out, 0);
    return (Attributes){writer, .count_at = writer->out->len - 2};
}

static void attributes_end(const Attributes *list) {
    GByteArray *out = list->writer->out;
    patch_u16(out, list->count_at, list->count);
    if (list->length_at) {
        uint32_t length = out->len - list->length_at - sizeof length;
        patch_u16(out, list->length_at, length >> 16);
        patch_u16(out, list->length_at + 2, length);
    }
}

static GByteArray *attribute_begin(Attributes *list, const char *name) {
    GByteArray *out = list->writer->out;
    attributes_end(list);
    put_u16(out, constants_utf8(list->writer->constants, name));
    list->count++;
    list->length_at = out->len;
    put_u32(out, 0);
    return out;
}

// Each of these leaves out an attribute that has no content.

static void attribute_put_index(Attributes *list, const char *name, uint16_t index) {
    if (index)
        put_u16(attribute_begin(list, name), index);
}

static void attribute_put_bytes(Attributes *list, const char *name, Address array) {
    g_autoptr(GArray) bytes = metadata_array_read(list->writer->vm, array, 1);
    if (bytes->len > 0)
        g_byte_array_append(attribute_begin(list, name), (const uint8_t *)bytes->data, bytes->len);
}

static void words_put(GByteArray *out, const void *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        put_u16(out, ((const uint16_t *)words)[i]);
}

// The items are made of u2s alone, in the class file's order.
static void table_put(GByteArray *out, GArray *items) {
    put_u16(out, items->len);
    words_put(out, items->data, (size_t)items->len * g_array_get_element_size(items) / sizeof(uint16_t));
}

// Takes ownership of `items`.
static void attribute_put_table(Attributes *list, const char *name, GArray *items) {
    if (items->len > 0)
        table_put(attribute_begin(list, name), items);
    g_array_unref(items);
}

static void annotations_put(Attributes *list, Address annotations, Address type_annotations) {
    attribute_put_bytes(list, "RuntimeVisibleAnnotations", annotations);
    attribute_put_bytes(list, "RuntimeVisibleTypeAnnotations", type_annotations);
}

static Address address_item(const GArray *addresses, guint index) {
    return index < addresses->len ? g_array_index(addresses, Address, index) : 0;
}

static void fields_put(Writer *writer) {
    const GArray *fields = klass_fields(writer->vm, writer->klass);
    g_autoptr(GArray) annotations = metadata_array_read(writer->vm, writer->attributes.field_annotations, WORD_BYTES);
    g_autoptr(GArray) types = metadata_array_read(writer->vm, writer->attributes.field_type_annotations, WORD_BYTES);
    guint count = 0; // the injected ones come last
    while (count < fields->len && !g_array_index(fields, Field, count).injected)
        count++;
    put_u16(writer->out, count);
    for (guint i = 0; i < count; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        words_put(writer->out, (uint16_t[]){field->access, field->name_index, field->descriptor_index}, 3);
        Attributes list = attributes_begin(writer);
        attribute_put_index(&list, "ConstantValue", field->initial_value_index);
        attribute_put_index(&list, "Signature", field->generic_signature_index);
        annotations_put(&list, address_item(annotations, i), address_item(types, i));
        attributes_end(&list);
    }
}

// The VM has merged the two tables of local variables.
static void locals_put(Attributes *list, const Method *method) {
    enum { WORDS = 5 };
    g_autoptr(GArray) locals = method_locals(list->writer->vm, method);
    GArray *plain = g_array_new(FALSE, FALSE, WORDS * sizeof(uint16_t));
    GArray *generic = g_array_new(FALSE, FALSE, WORDS * sizeof(uint16_t));
    for (guint i = 0; i < locals->len; i++) {
        LocalVariable local = g_array_index(locals, LocalVariable, i);
        uint16_t words[WORDS] = {local.start, local.length, local.name_index, local.descriptor_index, local.slot};
        g_array_append_vals(plain, words, 1);
        words[3] = local.signature_index;
        g_array_append_vals(generic, words, local.signature_index != 0);
    }
    attribute_put_table(list, "LocalVariableTable", plain);
    attribute_put_table(list, "LocalVariableTypeTable", generic);
}

// The VM drops the stack maps of a class that it does not verify.
static void code_put(Attributes *method_list, const Method *method) {
    Writer *writer = method_list->writer;
    Vm *vm = writer->vm;
    g_autofree uint8_t *code = method_bytecode(vm, method);
    if (!code)
        return;
    g_autoptr(GArray) handlers = method_handlers(vm, method);
    Address kept = metadata_pointer(vm, method->constant, metadata_offsets(vm)->constant.stack_map);
    g_autoptr(GByteArray) inferred = NULL;
    if (!kept && writer->info.major_version >= FIRST_VERSION_THAT_NEEDS_STACK_MAPS) {
        MethodBody body = {method, code, handlers, .this_class = constants_klass(writer->constants, writer->klass)};
        inferred = stack_map_infer(body, writer->constants, writer->hierarchy);
    }
    GByteArray *out = attribute_begin(method_list, "Code");
    put_u16(out, method->max_stack);
    put_u16(out, method->max_locals);
    put_u32(out, method->code_size);
    g_byte_array_append(out, code, method->code_size);
    table_put(out, handlers);
    Attributes list = attributes_begin(writer);
    attribute_put_table(&list, "LineNumberTable", method_lines(vm, method));
    locals_put(&list, method);
    attribute_put_bytes(&list, "StackMapTable", kept);
    if (inferred)
        g_byte_array_append(attribute_begin(&list, "StackMapTable"), inferred->data, inferred->len);
    attributes_end(&list);
}

static void method_put(Writer *writer, const Method *method) {
    Vm *vm = writer->vm;
    words_put(writer->out, (uint16_t[]){method->access, method->name_index, method->descriptor_index}, 3);
    Attributes list = attributes_begin(writer);
    code_put(&list, method);
    attribute_put_table(&list, "Exceptions", method_throws(vm, method));
    g_autoptr(GArray) parameters = method_parameters(vm, method);
    if (parameters) {
        put_u8(attribute_begin(&list, "MethodParameters"), parameters->len);
        words_put(writer->out, parameters->data, 2 * (size_t)parameters->len);
    }
    attribute_put_bytes(&list, "AnnotationDefault", method_annotations(vm, method, ANNOTATIONS_DEFAULT));
    attribute_put_index(&list, "Signature", method_signature_index(vm, method));
    annotations_put(&list, method_annotations(vm, method, ANNOTATIONS_METHOD),
                    method_annotations(vm, method, ANNOTATIONS_TYPES));
    attribute_put_bytes(&list, "RuntimeVisibleParameterAnnotations",
                        method_annotations(vm, method, ANNOTATIONS_PARAMETERS));
    attributes_end(&list);
}

static void methods_put(Writer *writer) {
    g_autoptr(GArray) methods = klass_methods(writer->vm, writer->klass);
    guint count_at = writer->out->len;
    uint16_t count = 0;
    put_u16(writer->out, 0);
    for (guint i = 0; i < methods->len && !reader_has_fault(writer->vm->reader); i++) {
        const Method *method = &g_array_index(methods, Method, i);
        if (!method_is_overpass(method)) {
            method_put(writer, method);
            patch_u16(writer->out, count_at, ++count);
        }
    }
}

static void record_put(Attributes *class_list) {
    Writer *writer = class_list->writer;
    if (!writer->attributes.record_components)
        return;
    g_autoptr(GArray) components = metadata_array_read(writer->vm, writer->attributes.record_components, WORD_BYTES);
    put_u16(attribute_begin(class_list, "Record"), components->len);
    for (guint i = 0; i < components->len; i++) {
        RecordComponent component = record_component_read(writer->vm, &writer->info.pool, address_item(components, i));
        put_u16(writer->out, component.name_index);
        put_u16(writer->out, component.descriptor_index);
        Attributes list = attributes_begin(writer);
        attribute_put_index(&list, "Signature", component.signature_index);
        annotations_put(&list, component.annotations, component.type_annotations);
        attributes_end(&list);
    }
}

static void bootstrap_methods_put(Attributes *list) {
    Writer *writer = list->writer;
    g_autoptr(GPtrArray) methods = pool_bootstrap_methods(writer->vm, &writer->info.pool);
    if (methods->len > 0)
        put_u16(attribute_begin(list, "BootstrapMethods"), methods->len);
    for (guint i = 0; i < methods->len; i++)
        words_put(writer->out, ((GArray *)methods->pdata[i])->data, ((GArray *)methods->pdata[i])->len);
}

static void inner_classes_put(Attributes *list) {
    enum { INNER_WORDS = 4, ENCLOSING_WORDS = 2 };
    g_autoptr(GArray) words = metadata_array_read(list->writer->vm, list->writer->info.inner_classes, sizeof(uint16_t));
    const uint16_t *enclosing = words->len % INNER_WORDS == ENCLOSING_WORDS
                                    ? &g_array_index(words, uint16_t, words->len - ENCLOSING_WORDS)
                                    : NULL;
    if (enclosing && enclosing[0])
        words_put(attribute_begin(list, "EnclosingMethod"), enclosing, ENCLOSING_WORDS);
    bool is_preview = list->writer->info.minor_version == UINT16_MAX;
    for (guint i = INNER_WORDS - 1; !is_preview && i < words->len; i += INNER_WORDS)
        g_array_index(words, uint16_t, i) &= ~jdk_trait(list->writer->vm, TRAIT_ADDED_INNER_CLASS_FLAG);
    GArray *inner = g_array_new(FALSE, FALSE, INNER_WORDS * sizeof(uint16_t));
    attribute_put_table(list, "InnerClasses", g_array_append_vals(inner, words->data, words->len / INNER_WORDS));
}

static void class_attributes_put(Writer *writer) {
    Vm *vm = writer->vm;
    const ClassAttributes *attributes = &writer->attributes;
    Attributes list = attributes_begin(writer);
    attribute_put_index(&list, "Signature", writer->info.signature_index);
    attribute_put_index(&list, "SourceFile", writer->info.source_file_index);
    g_autoptr(GString) extension = g_string_new(NULL);
    read_c_string_into(vm->reader, writer->info.debug_extension, MAX_DEBUG_EXTENSION, extension);
    if (extension->len > 0)
        g_byte_array_append(attribute_begin(&list, "SourceDebugExtension"), (const uint8_t *)extension->str,
                            extension->len);
    annotations_put(&list, attributes->annotations, attributes->type_annotations);
    attribute_put_index(&list, "NestHost", attributes->nest_host);
    attribute_put_table(&list, "NestMembers", metadata_array_read(vm, attributes->nest_members, sizeof(uint16_t)));
    attribute_put_table(&list, "PermittedSubclasses",
                        metadata_array_read(vm, attributes->permitted_subclasses, sizeof(uint16_t)));
    record_put(&list);
    bootstrap_methods_put(&list);
    inner_classes_put(&list);
    attributes_end(&list);
}

static void supertypes_put(Writer *writer) {
    const Klass *super = klass_super(writer->vm, writer->klass);
    g_autoptr(GPtrArray) interfaces = klass_interfaces(writer->vm, writer->klass, false);
    put_u16(writer->out, super ? constants_klass(writer->constants, super) : 0);
    put_u16(writer->out, interfaces->len);
    for (guint i = 0; i < interfaces->len; i++)
        put_u16(writer->out, constants_klass(writer->constants, interfaces->pdata[i]));
}

GByteArray *classfile_build(Vm *vm, const Klass *klass, Hierarchy *hierarchy) {
    enum { DEFAULT_VERSION = 52 }; // for a class that an embedder of oopvm has defined
    GByteArray *file = g_byte_array_new();
    ClassInfo info = class_info_read(vm, klass);
    g_autoptr(GArray) original = metadata_array_read(vm, info.class_file, 1);
    if (original->len > 0)
        return g_byte_array_append(file, (const uint8_t *)original->data, original->len);

    info.major_version = info.major_version ?: DEFAULT_VERSION;
    g_autoptr(Constants) constants = constants_read(vm, &info.pool);
    g_autoptr(GByteArray) rest = g_byte_array_new();
    Writer writer = {vm, klass, hierarchy, info, class_attributes_read(vm, klass, &info), constants, rest};
    put_u16(rest, klass_access(vm, klass));
    put_u16(rest, constants_klass(constants, klass));
    supertypes_put(&writer);
    fields_put(&writer);
    methods_put(&writer);
    class_attributes_put(&writer);

    put_u32(file, 0xcafebabe);
    put_u16(file, info.minor_version);
    put_u16(file, info.major_version);
    constants_write(constants, file);
    return g_byte_array_append(file, rest->data, rest->len);
}

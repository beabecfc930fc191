// A mirror is written as its class. HPROF has no place for the mirror's own fields, so those that refer to something
// become statics in angle brackets, and objects that only they hold are not taken for garbage.
#include "export/hprof/dump.h"

typedef struct {
    Dump *dump;
    const Klass *klass;
    uint64_t signers, protection_domain;
    GString *statics, *fields;
    unsigned static_count, field_count;
} ClassEntry;

static uint64_t id_of(const Dump *dump, Address object) {
    return object_id(dump, &dump->heap->view, object);
}

// The value of a field of the mirror, static or not, as the file has it.
static uint64_t mirror_value(const Dump *dump, Address mirror, const Field *field) {
    uint64_t bits = 0;
    if (!mirror || !reader_try(dump->vm->reader, mirror + field->offset, &bits, field->bytes))
        return 0;
    if (field->type == TYPE_REFERENCE)
        return bits ? id_of(dump, decoder_decode(&dump->heap->decoder, bits)) : 0;
    return dump->options.redact && !static_is_layout_fact(dump, field) ? 0 : bits;
}

static void descriptor_append(Dump *dump, GString *out, const char *name, BasicType type) {
    number_append(out, records_string(&dump->records, name), ID_BYTES);
    number_append(out, hprof_type(type), 1);
}

static void static_add(ClassEntry *entry, const char *name, BasicType type, uint64_t value) {
    if (entry->static_count == UINT16_MAX)
        return;
    entry->static_count++;
    descriptor_append(entry->dump, entry->statics, name, type);
    number_append(entry->statics, value, basic_type_bytes(type, ID_BYTES));
}

static void declared_fields_add(ClassEntry *entry, Address mirror) {
    const GArray *fields = klass_fields(entry->dump->vm, entry->klass);
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        if (field->injected)
            continue;
        if (field_is_static(field)) {
            static_add(entry, field->name, field->type, mirror_value(entry->dump, mirror, field));
        } else {
            descriptor_append(entry->dump, entry->fields, field->name, field->type);
            entry->field_count++;
        }
    }
    if (entry->field_count > UINT16_MAX)
        reader_fault(entry->dump->vm->reader, "%s has more fields than a class can", entry->klass->name);
}

static void mirror_fields_add(ClassEntry *entry, const Oop *mirror) {
    Vm *vm = entry->dump->vm;
    const GArray *fields = klass_fields(vm, mirror->klass);
    g_autoptr(GString) label = g_string_new(NULL);
    ARRAY_FOREACH (const Field, field, fields) {
        bool refers = field->type == TYPE_REFERENCE && !field_is_static(field);
        uint64_t id = refers ? mirror_value(entry->dump, mirror->address, field) : 0;
        if (!id || g_str_equal(field->name, "classLoader"))
            continue;
        if (g_str_equal(field->name, "signers")) {
            entry->signers = id;
        } else if (g_str_equal(field->name, "protection_domain") || g_str_equal(field->name, "protectionDomain")) {
            entry->protection_domain = id;
        } else {
            // Some JDKs keep the lock for a class's initialisation in the field that only an array needs.
            bool is_lock = entry->klass->kind != KLASS_ARRAY && g_str_equal(field->name, "componentType");
            g_string_printf(label, "<%s>", is_lock ? "init_lock" : field->name);
            static_add(entry, klass_cache_keep(vm->klasses, label), TYPE_REFERENCE, id);
        }
    }
}

static void vm_statics_add(ClassEntry *entry, Address mirror) {
    Vm *vm = entry->dump->vm;
    bool has_pool = entry->klass->kind != KLASS_ARRAY;
    uint64_t constants = has_pool ? id_of(entry->dump, class_ops(vm)->resolved_references(vm, entry->klass)) : 0;
    if (constants)
        static_add(entry, "<resolved_references>", TYPE_REFERENCE, constants);
    Oop object;
    if (oop_probe(vm, mirror, &object))
        mirror_fields_add(entry, &object);
}

// In HPROF's measure: no header, no padding, and a full identifier for each reference.
static uint32_t instance_bytes(Vm *vm, const Klass *klass) {
    g_autoptr(GPtrArray) fields = klass_instance_fields(vm, klass);
    uint32_t bytes = 0;
    POINTERS_FOREACH (const Field, field, fields)
        bytes += field->injected ? 0 : basic_type_bytes(field->type, ID_BYTES);
    return bytes;
}

// To the VM the superclass of String[] is Object[]; to Java it is Object.
static const Klass *java_super(Vm *vm, const Klass *klass) {
    const Klass *super = klass_super(vm, klass);
    for (int depth = 0; super && super->kind == KLASS_ARRAY && depth < MAX_CLASS_DEPTH; depth++)
        super = klass_super(vm, super);
    return super;
}

enum { CLASS_ID_COUNT = 6 }; // its superclass, loader, signers and protection domain, and two that are reserved

static void class_entry_append(const ClassEntry *entry, uint64_t id, const uint64_t ids[CLASS_ID_COUNT],
                               uint32_t size) {
    GString *out = records_entry(&entry->dump->records, ENTRY_CLASS, id);
    number_append(out, EMPTY_TRACE, 4);
    for (size_t i = 0; i < CLASS_ID_COUNT; i++)
        number_append(out, ids[i], ID_BYTES);
    number_append(out, size, 4);
    number_append(out, 0, 2); // constants
    number_append(out, entry->static_count, 2);
    g_string_append_len(out, entry->statics->str, (gssize)entry->statics->len);
    number_append(out, entry->field_count, 2);
    g_string_append_len(out, entry->fields->str, (gssize)entry->fields->len);
}

static void class_entry_record(Dump *dump, const Klass *klass) {
    Vm *vm = dump->vm;
    g_autoptr(GString) statics = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    ClassEntry entry = {dump, klass, .statics = statics, .fields = fields};
    Address mirror = class_mirror(dump, klass);
    declared_fields_add(&entry, mirror);
    vm_statics_add(&entry, mirror);
    const Klass *super = java_super(vm, klass);
    uint64_t ids[CLASS_ID_COUNT] = {super ? class_id(dump, super) : 0, id_of(dump, class_loader(dump, klass)),
                                    entry.signers, entry.protection_domain};
    class_entry_append(&entry, class_id(dump, klass), ids, instance_bytes(vm, klass));
}

static uint32_t load_record_append(Dump *dump, uint64_t id, const char *name) {
    GString *out = dump->records.loads;
    record_begin(out, RECORD_LOAD_CLASS, 2 * (4 + ID_BYTES));
    number_append(out, ++dump->summary->classes, 4);
    number_append(out, id, ID_BYTES);
    number_append(out, EMPTY_TRACE, 4);
    number_append(out, records_string(&dump->records, name), ID_BYTES);
    return dump->summary->classes;
}

static void class_load_record(Dump *dump, const Klass *klass) {
    const char *name = class_ops(dump->vm)->internal_name(dump->vm, klass);
    uint32_t serial = load_record_append(dump, class_id(dump, klass), name);
    g_hash_table_insert(dump->class_serials, GSIZE_TO_POINTER(class_id(dump, klass)), GUINT_TO_POINTER(serial));
}

static uint32_t serial_if_any(const Dump *dump, const Klass *klass) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(dump->class_serials, GSIZE_TO_POINTER(class_id(dump, klass))));
}

// Superclasses come first, for readers that make one pass.
uint32_t class_serial(Dump *dump, const Klass *klass) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (const Klass *next = klass; next && missing->len < MAX_CLASS_DEPTH && !serial_if_any(dump, next);
         next = java_super(dump->vm, next))
        g_ptr_array_add(missing, (void *)next);
    for (guint i = missing->len; i-- > 0;) {
        class_load_record(dump, missing->pdata[i]);
        class_entry_record(dump, missing->pdata[i]);
        fault_absorb(dump);
    }
    return klass ? serial_if_any(dump, klass) : 0;
}

// The mirror of a primitive type is an instance. One whose class is gone, or not loaded yet, is left out.
static void mirror_sort(Dump *dump, Address mirror, GPtrArray *klasses) {
    Vm *vm = dump->vm;
    Position position = view_position(&dump->heap->view, mirror);
    Address address = read_address(vm->reader, mirror + vm->format.mirror_klass_offset);
    const Klass *klass = klass_probe(vm, address);
    if (!address)
        g_array_append_val(dump->loose, position);
    else if (klass && class_exists(dump, klass) && class_mirror(dump, klass) == mirror)
        g_ptr_array_add(klasses, (void *)klass);
    else
        object_unmark(dump, position);
}

// oopvm's library has nothing from which VisualVM infers the size of a reference (see layout_facts.c), and VisualVM
// then fails. So its dump gets the JDK's class with the two offsets, under an identifier at which no object can lie.
static void offsets_class_record(Dump *dump, const Klass *object) {
    enum { ID = WORD_BYTES };
    Vm *vm = dump->vm;
    g_autoptr(GString) statics = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    ClassEntry entry = {dump, .statics = statics, .fields = fields};
    static_add(&entry, "annotationDataOffset", TYPE_LONG, 0);
    static_add(&entry, "annotationTypeOffset", TYPE_LONG, vm->format.reference_bytes);
    load_record_append(dump, ID, "java/lang/Class$Atomic");
    class_entry_append(&entry, ID, (uint64_t[CLASS_ID_COUNT]){class_id(dump, object)}, 0);
}

void classes_record(Dump *dump) {
    g_autoptr(GPtrArray) klasses = g_ptr_array_new();
    for (guint i = 0; i < dump->mirrors->len; i++)
        mirror_sort(dump, g_array_index(dump->mirrors, Address, i), klasses);
    reader_check(dump->vm->reader, NULL); // a dead mirror may point anywhere
    for (uint32_t i = 0; i < frozen_heap_class_limit(dump->heap); i++)
        if (dump->plans[i].form != FORM_NONE)
            g_ptr_array_add(klasses, (void *)klass_by_index(dump->vm, i));
    for (guint i = 0; i < klasses->len; i++)
        class_serial(dump, klasses->pdata[i]);
    for (uint32_t i = 0; !vm_has_jdk_library(dump->vm) && i < klass_count(dump->vm); i++) {
        const Klass *klass = klass_by_index(dump->vm, i);
        if (g_str_equal(klass->name, "java.lang.Object") && serial_if_any(dump, klass))
            offsets_class_record(dump, klass);
    }
}

// The dictionary of classes, subtype checks and array classes.
#include "heap/allocate.h"
#include "klass/define.h"
#include "publish/segment.h"

struct well_known well_known;

static pthread_mutex_t dictionary_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *dictionary; // from symbol to klass

bool klass_init(struct klass *klass, struct symbol *name, struct klass *super, bool is_primary) {
    klass->name = name;
    klass->super = super;
    klass->loader_data = &statics->boot_loader;
    klass->prototype_header = MARK_UNLOCKED;
    if (super)
        memcpy(klass->primary_supers, super->primary_supers, sizeof klass->primary_supers);
    klass->depth = is_primary ? MIN(super ? super->depth + 1 : 0, KLASS_PRIMARY_SUPERS) : KLASS_PRIMARY_SUPERS;
    if (klass->depth < KLASS_PRIMARY_SUPERS)
        klass->primary_supers[klass->depth] = klass;
    klass->mirror = handle_create(OOPVM_HANDLES_VM, NULL);
    return name && klass->mirror;
}

struct klass *klass_register(struct thread *thread, struct klass *klass) {
    pthread_mutex_lock(&dictionary_lock);
    if (!dictionary)
        dictionary = g_hash_table_new(NULL, NULL);
    struct klass *earlier = g_hash_table_lookup(dictionary, klass->name);
    if (!earlier) {
        g_hash_table_insert(dictionary, klass->name, klass);
        klass->next_link = statics->boot_loader.klasses;
        __atomic_store_n(&statics->boot_loader.klasses, klass, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&dictionary_lock);
    if (earlier) {
        handle_destroy(OOPVM_HANDLES_VM, klass->mirror);
        return earlier;
    }
    if (!klass_is_array(klass)) {
        struct oopvm_event event = {.kind = OOPVM_EVENT_CLASS_LOAD, .class_load.klass = (oopvm_address)klass};
        g_strlcpy(event.class_load.name, klass->name->body, sizeof event.class_load.name);
        event_post(thread, event);
    }
    return klass;
}

struct klass *klass_find(const struct symbol *name) {
    pthread_mutex_lock(&dictionary_lock);
    struct klass *klass = dictionary ? g_hash_table_lookup(dictionary, name) : NULL;
    pthread_mutex_unlock(&dictionary_lock);
    return klass;
}

void klasses_destroy(void) {
    g_clear_pointer(&dictionary, g_hash_table_unref);
    well_known = (struct well_known){0};
    mirrors_destroy();
}

struct field *klass_find_field(const struct instance_klass *klass, const struct symbol *name,
                               const struct symbol *signature) {
    const union pool_slot *slots = klass->pool->slots;
    for (size_t i = 0; i < klass->java_field_count; i++) {
        struct field *field = klass_field(klass, i);
        if (slots[field->name_index].symbol == name &&
            (!signature || slots[field->signature_index].symbol == signature))
            return field;
    }
    return NULL;
}

bool klass_is_secondary_subtype(const struct klass *klass, const struct klass *super) {
    if (klass_is_array(klass)) {
        if (super->kind == KLASS_OBJECT_ARRAY)
            return klass->kind == KLASS_OBJECT_ARRAY && klass_is_subtype(((const struct array_klass *)klass)->element,
                                                                         ((const struct array_klass *)super)->element);
        return g_str_equal(super->name->body, "java/lang/Cloneable") ||
               g_str_equal(super->name->body, "java/io/Serializable");
    }
    if (klass_is_interface(super)) {
        const struct klass_array *interfaces = ((const struct instance_klass *)klass)->transitive_interfaces;
        for (int32_t i = 0; i < interfaces->length; i++)
            if (interfaces->data[i] == super)
                return true;
        return false;
    }
    while (klass && klass != super)
        klass = klass->super;
    return klass != NULL;
}

// `element` is NULL for an array of primitives.
static struct array_klass *array_klass_create(struct thread *thread, const char *name, enum basic_type type,
                                              struct klass *element) {
    struct klass *object = &well_known.object->klass;
    size_t vtable_size = object->vtable_length * sizeof(struct method *);
    struct array_klass *array = metaspace_alloc(sizeof *array + vtable_size);
    if (!array || !klass_init(&array->klass, symbol_of(name), object, !element || element == object)) {
        metaspace_exhausted(thread);
        return NULL;
    }
    struct klass *klass = &array->klass;
    klass->layout_helper = (int32_t)((element ? 2U : 3U) << 30 | array_base_as(vm_flags.compressed_klasses) << 16 |
                                     type << 8 | __builtin_ctz(basic_type_size(type)));
    klass->kind = element ? KLASS_OBJECT_ARRAY : KLASS_TYPE_ARRAY;
    klass->has_references = element != NULL;
    klass->access_flags = ACC_FINAL | ACC_ABSTRACT | (element ? element->access_flags & ACC_PUBLIC : ACC_PUBLIC);
    klass->vtable = memcpy(array + 1, object->vtable, vtable_size);
    klass->vtable_length = object->vtable_length;
    array->dimension = 1;
    array->element = array->bottom = element;
    if (element && element != object)
        klass->primary_supers[1] = &well_known.object_array->klass;
    if (element && klass_is_array(element)) {
        const struct array_klass *lower = (struct array_klass *)element;
        array->dimension = lower->dimension + 1;
        array->lower_dimension = element;
        array->bottom = lower->bottom ? lower->bottom : element;
    }
    return mirror_create(thread, klass) ? (struct array_klass *)klass_register(thread, klass) : NULL;
}

struct array_klass *klass_array_of(struct thread *thread, struct klass *element) {
    struct array_klass *array = __atomic_load_n(&element->array_klass, __ATOMIC_ACQUIRE);
    if (array)
        return array;
    g_autofree char *name = g_strdup_printf(klass_is_array(element) ? "[%s" : "[L%s;", element->name->body);
    array = array_klass_create(thread, name, T_OBJECT, element);
    if (!array)
        return NULL;
    if (*element->mirror)
        __atomic_store_n((struct array_klass **)object_field(*element->mirror, well_known.mirror_array_klass), array,
                         __ATOMIC_RELAXED);
    __atomic_store_n(&element->array_klass, array, __ATOMIC_RELEASE);
    return array;
}

bool array_klasses_create(struct thread *thread) {
    for (const char *letter = "ZCFDBSIJ"; *letter; letter++) {
        enum basic_type type = basic_type_of(*letter);
        well_known.type_arrays[type] = array_klass_create(thread, (char[]){'[', *letter, 0}, type, NULL);
        if (!well_known.type_arrays[type])
            return false;
    }
    well_known.filler_array = array_klass_create(thread, "[Ljdk/internal/vm/FillerElement;", T_INT, NULL);
    well_known.object_array = klass_array_of(thread, &well_known.object->klass);
    return well_known.filler_array && well_known.object_array;
}

// Loads classes into the one name space: a core class if there is one of that name, or else from the class path.
#include "classfile/class_path.h"
#include "classfile/descriptor.h"
#include "interp/internal.h"

enum { MAX_SUPERTYPE_DEPTH = 1000 };

// A class whose supertypes are being loaded.
struct in_progress {
    const char *name;
    const struct in_progress *subtype;
    unsigned depth;
};

// Guards the dictionary and the class path. No Java code runs under it, but its holder may collect.
static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *dictionary;
static struct java_class *newest;

struct java_class *newest_class(void) {
    return __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
}

static struct java_class *find_or_load(struct thread *thread, const char *name, const struct in_progress *subtype,
                                       GError **error);

// Without modules, a subtype that is not public must also be in the sealed type's package (JVMS 5.3.5).
static bool is_permitted(const struct class_file *super, const struct class_file *subtype) {
    return !super->permitted_subclasses ||
           (g_strv_contains(super->permitted_subclasses, subtype->name) &&
            ((subtype->access & ACC_PUBLIC) || share_package(subtype->name, super->name)));
}

static struct instance_klass *load_supertype(struct thread *thread, const struct class_file *file, const char *name,
                                             bool is_interface, const struct in_progress *subtype, GError **error) {
    const struct java_class *super = find_or_load(thread, name, subtype, error);
    if (!super)
        return NULL;
    if (!(super->file->access & ACC_PUBLIC) && !share_package(subtype->name, name)) {
        g_set_error(error, CLASS_ERROR, CLASS_ERROR_ACCESS, "class %s cannot access its supertype %s", subtype->name,
                    name);
        return NULL;
    }
    const char *fault = NULL;
    if (is_interface != klass_is_interface(&super->klass->klass))
        fault = is_interface ? "can not implement the class" : "can not extend the interface";
    else if (super->file->access & ACC_FINAL)
        fault = "cannot inherit from final class";
    else if (!is_permitted(super->file, file))
        fault = !is_interface                  ? "cannot inherit from sealed class"
                : file->access & ACC_INTERFACE ? "cannot extend sealed interface"
                                               : "cannot implement sealed interface";
    if (!fault)
        return super->klass;
    g_set_error(error, CLASS_ERROR, CLASS_ERROR_INCOMPATIBLE, "class %s %s %s", subtype->name, fault, name);
    return NULL;
}

static struct java_class *define_bytes(struct thread *thread, GBytes *bytes, enum class_origin origin,
                                       const struct in_progress *loading, GError **error) {
    g_autoptr(ClassFile) file = class_file_parse(bytes, loading->name, error);
    if (!file)
        return NULL;
    if (!g_str_equal(file->name, loading->name)) {
        g_set_error(error, CLASS_ERROR, CLASS_ERROR_UNREADABLE, "%s (wrong name: %s)", loading->name, file->name);
        return NULL;
    }
    struct instance_klass *super = NULL;
    if (file->super_name && !(super = load_supertype(thread, file, file->super_name, false, loading, error)))
        return NULL;
    g_autofree struct instance_klass **interfaces = g_new(struct instance_klass *, file->interface_count);
    for (unsigned i = 0; i < file->interface_count; i++)
        if (!(interfaces[i] = load_supertype(thread, file, file->interfaces[i], true, loading, error)))
            return NULL;
    struct java_class *defined = class_define(thread, file, super, interfaces, error);
    if (!defined)
        return NULL;
    defined->file = g_steal_pointer(&file);
    defined->origin = origin;
    defined->next = newest;
    __atomic_store_n(&newest, defined, __ATOMIC_RELEASE);
    g_hash_table_insert(dictionary, (char *)defined->file->name, defined);
    return defined;
}

static struct java_class *find_or_load(struct thread *thread, const char *name, const struct in_progress *subtype,
                                       GError **error) {
    if (!dictionary)
        dictionary = g_hash_table_new(g_str_hash, g_str_equal);
    struct java_class *loaded = g_hash_table_lookup(dictionary, name);
    if (loaded)
        return loaded;
    struct in_progress loading = {name, subtype, subtype ? subtype->depth + 1 : 0};
    for (const struct in_progress *other = subtype; other; other = other->subtype) {
        if (g_str_equal(other->name, name) || loading.depth > MAX_SUPERTYPE_DEPTH) {
            g_set_error(error, CLASS_ERROR, CLASS_ERROR_CIRCULAR, "%s%s", name,
                        loading.depth > MAX_SUPERTYPE_DEPTH ? " has over 1000 levels of subtypes" : "");
            return NULL;
        }
    }
    g_autoptr(GBytes) core = core_class_read(name);
    g_autoptr(GBytes) own = core ? NULL : class_path_read(name, error);
    if (!core && !own)
        return NULL;
    return define_bytes(thread, core ?: own, core ? CLASS_CORE : CLASS_APPLICATION, &loading, error);
}

static struct klass *load_array_class(struct thread *thread, const char *name, GError **error) {
    if (!field_descriptor_is_valid(name)) {
        g_set_error_literal(error, CLASS_ERROR, CLASS_ERROR_NOT_FOUND, name);
        return NULL;
    }
    if (!type_is_reference(name + 1))
        return &well_known.type_arrays[basic_type_of(name[1])]->klass;
    g_autofree char *element_name = type_class_name(name + 1);
    struct klass *element = class_load(thread, element_name, error);
    struct array_klass *array = element ? klass_array_of(thread, element) : NULL;
    if (element && !array)
        vm_fail(error, VM_ERROR_OUT_OF_MEMORY, "%s", thread->out_of_memory);
    return (struct klass *)array;
}

struct klass *class_load(struct thread *thread, const char *name, GError **error) {
    if (*name == '[')
        return load_array_class(thread, name, error);
    thread_lock_mutex(thread, &load_lock);
    const struct java_class *loaded = find_or_load(thread, name, NULL, error);
    pthread_mutex_unlock(&load_lock);
    return loaded ? &loaded->klass->klass : NULL;
}

struct klass *class_require(struct thread *thread, const char *name) {
    g_autoptr(GError) error = NULL;
    struct klass *klass = class_load(thread, name, &error);
    if (!klass)
        throw_error(thread, error);
    return klass;
}

struct java_class *class_generate(struct thread *thread, struct class_builder *builder, GError **error) {
    g_autoptr(GBytes) bytes = class_builder_finish(builder);
    struct in_progress loading = {.name = class_builder_name(builder)};
    thread_lock_mutex(thread, &load_lock);
    struct java_class *defined = define_bytes(thread, bytes, CLASS_GENERATED, &loading, error);
    pthread_mutex_unlock(&load_lock);
    return defined;
}

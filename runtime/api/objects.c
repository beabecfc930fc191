// oopvm.h: objects, their fields and their elements.
#include "alloc/allocate.h"
#include "alloc/strings.h"
#include "api/api.h"

static bool check_allocation(oopvm_class *class, bool is_array) {
    const struct klass *klass = klass_of(class);
    if (!klass)
        return api_fail_null();
    if (klass_is_array(klass) != is_array || klass->kind == KLASS_MIRROR)
        return api_fail("InstantiationError: %s", klass->name->body);
    return true;
}

oopvm_handle oopvm_new(oopvm_thread *thread, oopvm_class *klass) {
    if (!check_allocation(klass, false))
        return NULL;
    oopvm_poll(thread);
    return api_born(thread_of(thread), instance_new(thread_of(thread), klass_of(klass)));
}

oopvm_handle oopvm_new_array(oopvm_thread *thread, oopvm_class *array_class, size_t length) {
    if (!check_allocation(array_class, true))
        return NULL;
    oopvm_poll(thread);
    return api_born(thread_of(thread),
                    array_new(thread_of(thread), klass_of(array_class), MIN(length, (size_t)INT32_MAX)));
}

oopvm_handle oopvm_new_string(oopvm_thread *thread, const char *utf8) {
    oopvm_poll(thread);
    return api_born(thread_of(thread), string_from_utf8(thread_of(thread), utf8, strlen(utf8)));
}

static bool check_string(oop string) {
    if (string && object_klass(string) != &well_known.string->klass)
        return api_fail("ClassCastException: %s is not a string", object_klass(string)->name->body);
    return (string && string_value(string)) || api_fail_null();
}

oopvm_handle oopvm_intern(oopvm_thread *thread, oopvm_handle string) {
    if (!check_string(resolve(string)))
        return NULL;
    return api_born(thread_of(thread), string_intern(thread_of(thread), resolve(string)));
}

char *oopvm_string_text(oopvm_handle string) {
    return check_string(resolve(string)) ? string_to_utf8(resolve(string), NULL) : NULL;
}

oopvm_handle oopvm_new_weak_reference(oopvm_thread *thread, oopvm_handle referent) {
    oopvm_handle reference = oopvm_new(thread, oopvm_find_class(thread, "java/lang/ref/WeakReference"));
    if (reference)
        slot_store(object_field(resolve(reference), well_known.referent), resolve(referent));
    return reference;
}

size_t oopvm_size_of(oopvm_handle object) {
    return resolve(object) ? object_size(resolve(object)) : 0;
}

size_t oopvm_length(oopvm_handle array) {
    return resolve(array) && klass_is_array(object_klass(resolve(array))) ? array_length(resolve(array)) : 0;
}

static bool load(struct thread *thread, const void *address, enum basic_type type, oopvm_value *value) {
    switch (type) {
    case T_BOOLEAN:
    case T_BYTE:
        value->integer = *(const int8_t *)address; // NOLINT(bugprone-signed-char-misuse): Java's byte is signed
        break;
    case T_CHAR:
        value->integer = *(const uint16_t *)address;
        break;
    case T_SHORT:
        value->integer = *(const int16_t *)address;
        break;
    case T_INT:
        value->integer = *(const int32_t *)address;
        break;
    case T_FLOAT:
        value->real = *(const float *)address;
        break;
    case T_OBJECT: {
        oop object = slot_load(address);
        value->object = api_local(thread, object);
        return value->object || !object;
    }
    default:
        memcpy(value, address, sizeof *value);
    }
    return true;
}

static void store(void *address, enum basic_type type, oopvm_value value) {
    if (type == T_OBJECT)
        slot_store(address, resolve(value.object));
    else if (type == T_FLOAT)
        *(float *)address = (float)value.real;
    else if (type == T_BOOLEAN)
        *(bool *)address = value.integer != 0;
    else
        memcpy(address, &value, basic_type_size(type));
}

static void *field_address(oopvm_handle handle, oopvm_field field) {
    oop object = resolve(field.is_static ? oopvm_mirror(field.holder) : handle);
    if (!object || !field.holder)
        api_fail_null();
    else if (!field.is_static && !klass_is_subtype(object_klass(object), klass_of(field.holder)))
        api_fail("ClassCastException: %s is not a %s", object_klass(object)->name->body,
                 klass_of(field.holder)->name->body);
    else
        return object_field(object, field.offset);
    return NULL;
}

bool oopvm_get(oopvm_thread *thread, oopvm_handle object, oopvm_field field, oopvm_value *value) {
    const void *address = field_address(object, field);
    return address && load(thread_of(thread), address, basic_type_of(field.type), value);
}

bool oopvm_set(oopvm_handle object, oopvm_field field, oopvm_value value) {
    void *address = field_address(object, field);
    if (address && klass_of(field.holder) == &well_known.string->klass)
        return api_fail("IllegalAccessError: a string cannot be changed");
    if (address)
        store(address, basic_type_of(field.type), value);
    return address != NULL;
}

static void *element_address(oopvm_handle handle, size_t index) {
    oop array = resolve(handle);
    if (!array)
        api_fail_null();
    else if (index >= oopvm_length(handle))
        api_fail("ArrayIndexOutOfBoundsException: Index %zu out of bounds for length %zu", index, oopvm_length(handle));
    else
        return (char *)array_data(array) + (index << klass_element_shift(object_klass(array)));
    return NULL;
}

bool oopvm_get_element(oopvm_thread *thread, oopvm_handle array, size_t index, oopvm_value *value) {
    const void *address = element_address(array, index);
    return address && load(thread_of(thread), address, klass_element_type(object_klass(resolve(array))), value);
}

bool oopvm_set_element(oopvm_handle array, size_t index, oopvm_value value) {
    void *address = element_address(array, index);
    if (!address)
        return false;
    const struct array_klass *klass = (struct array_klass *)object_klass(resolve(array));
    oop element = klass->element ? resolve(value.object) : NULL;
    if (element && !klass_is_subtype(object_klass(element), klass->element))
        return api_fail("ArrayStoreException: %s", object_klass(element)->name->body);
    store(address, klass_element_type(&klass->klass), value);
    return true;
}

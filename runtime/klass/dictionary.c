// The dictionary of classes, and their list for inspectors.
#include "klass/steps.h"

static pthread_mutex_t dictionary_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *dictionary; // from symbol to klass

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
        event_post(thread_id(thread), event);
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

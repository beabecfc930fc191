/* liboopvm: a generational, HotSpot-shaped heap that oopscope can watch. See docs/embedding.md.
 *
 * A process has at most one runtime at a time. A thread must be attached to use it, and passes its own oopvm_thread to
 * each call. Objects move, so they are reached through handles only; a NULL handle is the null reference. A call that
 * fails returns NULL or false and leaves the reason in oopvm_error(). */
#ifndef OOPVM_H
#define OOPVM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct oopvm_thread oopvm_thread;
typedef struct oopvm_class oopvm_class;
typedef struct oopvm_slot *oopvm_handle;

/* The runtime */

/* Starts the runtime and attaches the caller as the thread "main". `name` is what `oopscope ps` shows. `options` is
 * NULL or a NULL-terminated list in java's spellings, such as "-Xmx64m". */
oopvm_thread *oopvm_start(const char *name, const char *const *options);
/* Frees everything. Fails unless `thread` is the only one still attached. */
bool oopvm_shutdown(oopvm_thread *thread);
/* Why the calling thread's last failed call failed. A full heap gives "OutOfMemoryError: Java heap space". */
const char *oopvm_error(void);
/* Stops every thread until an inspector resumes the program. */
void oopvm_suspend(oopvm_thread *thread);

/* Threads. A collection waits for every attached thread, so each must allocate or poll often, and must be in a safe
 * region whenever it blocks. */

oopvm_thread *oopvm_attach(const char *name);
/* Releases the thread's local handles and locks. */
void oopvm_detach(oopvm_thread *thread);
void oopvm_poll(oopvm_thread *thread);
/* Between these two the thread may call nothing else here. Leaving waits for any collection or pause to end. */
void oopvm_enter_safe_region(oopvm_thread *thread);
void oopvm_leave_safe_region(oopvm_thread *thread);
/* Sleeps in a safe region. Fails if interrupted. */
bool oopvm_sleep(oopvm_thread *thread, uint64_t milliseconds);
/* Makes the current or next oopvm_sleep or oopvm_wait of `target` fail. */
void oopvm_interrupt(oopvm_thread *target);

/* Classes. They live as long as the runtime. */

struct oopvm_field_spec {
    const char *name;
    const char *descriptor; /* as in a class file: "I", "J", "[B", "Ljava/lang/String;" */
    bool is_static;
};

/* A field that has been looked up. */
typedef struct oopvm_field {
    oopvm_class *holder;
    uint32_t offset; /* in an instance, or in the holder's mirror if static */
    char type;       /* the descriptor's first character */
    bool is_static;
} oopvm_field;

/* `name` is spelt with slashes. A NULL `super` is java/lang/Object. */
oopvm_class *oopvm_define_class(oopvm_thread *thread, const char *name, oopvm_class *super,
                                const struct oopvm_field_spec *fields, size_t field_count);
/* Finds a defined class, or an array class such as "[I" or "[Ljava/lang/String;". */
oopvm_class *oopvm_find_class(oopvm_thread *thread, const char *name);
/* Looks in `klass` and then in its superclasses. */
bool oopvm_find_field(oopvm_class *klass, const char *name, oopvm_field *field);
oopvm_class *oopvm_class_of(oopvm_handle object);
/* The java/lang/Class object, which holds the statics. The handle lasts as long as the class. */
oopvm_handle oopvm_mirror(oopvm_class *klass);

/* Handles. Calls that return an object return a new local handle. */

/* Local handles belong to one thread, and last until the scope that was open when they were made is closed. */
size_t oopvm_open_scope(oopvm_thread *thread);
/* Returns a handle to `keep`, which may be NULL, in the enclosing scope. */
oopvm_handle oopvm_close_scope(oopvm_thread *thread, size_t scope, oopvm_handle keep);
/* NULL if `object` is NULL or a weak handle that has been cleared. */
oopvm_handle oopvm_new_local(oopvm_thread *thread, oopvm_handle object);
oopvm_handle oopvm_new_global(oopvm_handle object);
void oopvm_delete_global(oopvm_handle global);
/* Does not keep the object alive. Turn it into a local handle before use. */
oopvm_handle oopvm_new_weak(oopvm_handle object);
void oopvm_delete_weak(oopvm_handle weak);
bool oopvm_same(oopvm_handle a, oopvm_handle b);
/* Where the object lies until the thread next allocates, polls or blocks. */
uintptr_t oopvm_address_of(oopvm_handle object);

/* Objects. They are born zeroed. */

oopvm_handle oopvm_new(oopvm_thread *thread, oopvm_class *klass);
oopvm_handle oopvm_new_array(oopvm_thread *thread, oopvm_class *array_class, size_t length);
oopvm_handle oopvm_new_string(oopvm_thread *thread, const char *utf8);
/* The one string in the string table with the same text. */
oopvm_handle oopvm_intern(oopvm_thread *thread, oopvm_handle string);
/* The text as UTF-8, for the caller to free(). */
char *oopvm_string_text(oopvm_handle string);
/* A java/lang/ref/WeakReference, whose field `referent` is cleared once nothing else keeps the object alive. */
oopvm_handle oopvm_new_weak_reference(oopvm_thread *thread, oopvm_handle referent);
size_t oopvm_size_of(oopvm_handle object);
/* 0 unless it is an array. */
size_t oopvm_length(oopvm_handle array);

/* Which member counts follows from the field's or the element's type. Integers are cut to its width; a boolean is 0
 * or 1. */
typedef union oopvm_value {
    int64_t integer; /* Z B C S I J */
    double real;     /* F D */
    oopvm_handle object;
} oopvm_value;

/* `object` is ignored for a static field. These fail for null, an object without the field, an index out of bounds, or
 * an element of the wrong class. */
bool oopvm_get(oopvm_thread *thread, oopvm_handle object, oopvm_field field, oopvm_value *value);
bool oopvm_set(oopvm_handle object, oopvm_field field, oopvm_value value);
bool oopvm_get_element(oopvm_thread *thread, oopvm_handle array, size_t index, oopvm_value *value);
bool oopvm_set_element(oopvm_handle array, size_t index, oopvm_value value);

/* Marks */

/* The identity hash, which is computed on first use. 0 for null, or if the lock must be inflated and the metaspace is
 * full. */
int32_t oopvm_hash(oopvm_thread *thread, oopvm_handle object);
/* Locks are reentrant. The last three fail unless the thread holds the lock. */
bool oopvm_lock(oopvm_thread *thread, oopvm_handle object);
bool oopvm_unlock(oopvm_thread *thread, oopvm_handle object);
/* 0 milliseconds is no limit. Also fails if interrupted. */
bool oopvm_wait(oopvm_thread *thread, oopvm_handle object, uint64_t milliseconds);
bool oopvm_notify(oopvm_thread *thread, oopvm_handle object, bool all);

/* Collection */

void oopvm_collect_young(oopvm_thread *thread);
void oopvm_collect_full(oopvm_thread *thread);
/* Checks every object, reference, root and card. */
bool oopvm_verify(oopvm_thread *thread);

struct oopvm_usage {
    size_t used, capacity, max; /* bytes */
    uint64_t young_collections, full_collections;
};
struct oopvm_usage oopvm_heap_usage(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

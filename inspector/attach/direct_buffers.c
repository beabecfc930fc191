#include "attach/direct_buffers.h"

#include "model/fields.h"
#include "model/loader.h"
#include "target/copy/spans.h"

// Since JDK 26, from 9 to 25, and in 8.
static const char *const list_classes[] = {"java.nio.BufferCleaner", "jdk.internal.ref.Cleaner", "sun.misc.Cleaner",
                                           NULL};

Address direct_buffers_find(Vm *vm) {
    g_autoptr(GPtrArray) klasses = klasses_loaded(vm);
    for (const char *const *name = list_classes; *name; name++)
        POINTERS_FOREACH (const Klass, klass, klasses) {
            if (g_str_equal(klass->name, *name) && !loader_object(vm, klass->loader_data, &(Oop){0}))
                return klass->address;
        }
    return 0;
}

// Other cleaners unmap files.
static void buffer_add(Vm *vm, const Oop *cleaner, const char *action_field, GArray *spans) {
    Oop action;
    if (!oop_follow(vm, cleaner, action_field, &action) ||
        !g_str_equal(action.klass->name, "java.nio.DirectByteBuffer$Deallocator"))
        return;
    Address start = oop_integer(vm, &action, "address", 0);
    Address end = start + oop_integer(vm, &action, "size", 0);
    if (start)
        spans_add(spans, (Span){align_up(start, PAGE_BYTES), end & -(Address)PAGE_BYTES});
}

// BufferCleaner.CleanerList is a chain of arrays.
static void nodes_add(Vm *vm, const Oop *list, uint64_t most, GArray *spans) {
    Oop node;
    Oop array;
    Oop cleaner;
    for (bool more = oop_follow(vm, list, "head", &node); more && most > 0 && oop_follow(vm, &node, "arr", &array);
         more = oop_follow(vm, &(Oop){node.address, .klass = node.klass}, "next", &node)) {
        uint64_t count = MIN(MIN((uint64_t)oop_integer(vm, &node, "size", 0), array.length), most);
        most -= MAX(count, 1);
        for (uint32_t i = 0; i < count; i++)
            if (oop_read(vm, oop_load(vm, oop_element_address(&array, i)), &cleaner))
                buffer_add(vm, &cleaner, "action", spans);
    }
}

GArray *direct_buffers_list(Vm *vm, Address list_klass, uint64_t most) {
    GArray *spans = spans_new();
    const Klass *klass = klass_probe(vm, list_klass);
    Oop entry;
    if (oop_read(vm, static_load(vm, klass, "cleanerList"), &entry))
        nodes_add(vm, &entry, most, spans);
    for (bool more = oop_read(vm, static_load(vm, klass, "first"), &entry); more && most-- > 0;) {
        Oop cleaner = entry;
        buffer_add(vm, &cleaner, "thunk", spans);
        more = oop_follow(vm, &cleaner, "next", &entry) && entry.address != cleaner.address;
    }
    if (!reader_check(vm->reader, NULL))
        g_array_set_size(spans, 0);
    spans_normalise(spans);
    return spans;
}

#include "backends/hotspot/frames/virtual.h"

#include "backends/hotspot/frames/frames.h"
#include "backends/hotspot/hotspot.h"
#include "model/chain.h"
#include "model/fields.h"
#include "model/proof.h"

enum { MAX_KEYS = 1 << 26, MAX_RESIZES = 32 };

static bool static_follow(Vm *vm, const Klass *klass, const char *name, Oop *object) {
    return oop_read(vm, static_load(vm, klass, name), object);
}

static const Klass *subclass_named(Vm *vm, const Klass *klass, const char *name) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address next = klass ? read_address(vm->reader, klass->address + at->klass.subklass) : 0;
    for (ChainGuard guard = {0}; chain_continues(vm, &guard, next) && (klass = klass_at(vm, next));) {
        if (g_str_equal(klass->name, name))
            return klass;
        next = read_address(vm->reader, next + at->klass.next_sibling);
    }
    return NULL;
}

// The VM loads the class at start-up, so the test is whether it has been initialised.
const Klass *hotspot_virtual_thread_klass(Vm *vm) {
    if (!schema_field(hotspot(vm)->schema, "JavaThread::_vthread"))
        return NULL;
    ProofState before = proof_state(vm);
    g_autoptr(GArray) threads = threads_list(vm);
    Oop object;
    const Klass *klass = NULL;
    for (guint i = 0; i < threads->len && !klass; i++)
        if (thread_object(vm, g_array_index(threads, Address, i), true, &object))
            klass = thread_as_declared(vm, &object).klass;
    klass = subclass_named(vm, subclass_named(vm, klass, "java.lang.BaseVirtualThread"), VIRTUAL_THREAD_CLASS);
    if (static_follow(vm, klass, "DEFAULT_SCHEDULER", &object))
        return klass;
    if (instant_holds(vm))
        proof_discard(vm, before);
    return NULL;
}

static const Klass *boot_class_named(Vm *vm, const Klass *sibling, const char *name) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address next = read_address(vm->reader, sibling->loader_data + at->loader_data.klasses);
    for (ChainGuard guard = {0}; chain_continues(vm, &guard, next);
         next = read_address(vm->reader, next + at->klass.next_link)) {
        const Klass *klass = klass_probe(vm, next);
        if (klass && g_str_equal(klass->name, name))
            return klass;
    }
    return NULL;
}

// Appends the Address of each key of a ConcurrentHashMap's key set. During a resize, some come twice.
static void keys_append(Vm *vm, const Oop *set, GArray *keys) {
    Oop table;
    bool more = oop_follow(vm, set, "map", &table) && oop_follow(vm, &table, "table", &table);
    for (int resizes = 0; more && resizes < MAX_RESIZES; resizes++) {
        Oop next_table = table;
        more = false;
        for (uint32_t i = 0; i < table.length && !reader_has_fault(vm->reader); i++) {
            Oop node;
            bool linked = oop_read(vm, oop_load(vm, oop_element_address(&table, i)), &node);
            if (linked && !g_str_has_suffix(node.klass->name, "$Node")) {
                more |= oop_follow(vm, &node, "nextTable", &next_table);
                linked = oop_follow(vm, &node, "first", &node); // of a tree
            }
            for (ChainGuard guard = {0}; linked && keys->len < MAX_KEYS && chain_continues(vm, &guard, node.address);
                 linked = oop_follow(vm, &node, "next", &node)) {
                const Field *key = field_find(vm, node.klass, "key");
                g_array_append_vals(keys, &(Address){key ? oop_load(vm, node.address + key->offset) : 0}, 1);
            }
        }
        table = next_table;
    }
}

static void container_append(Vm *vm, Oop container, GArray *threads) {
    Oop set;
    oop_follow(vm, &container, "flock", &container);
    if (oop_follow(vm, &container, "threads", &set) || oop_follow(vm, &container, "virtualThreads", &set))
        keys_append(vm, &set, threads);
}

// A structured task scope is known only to the thread that has opened it.
static void scopes_append(Vm *vm, const Oop *thread, GArray *threads) {
    Oop scope = thread_as_declared(vm, thread);
    bool open = oop_follow(vm, &scope, "headStackableScopes", &scope);
    for (ChainGuard guard = {0}; open && chain_continues(vm, &guard, scope.address);
         open = oop_follow(vm, &scope, "previous", &scope))
        container_append(vm, scope, threads);
}

#define CONTAINERS_CLASS "jdk.internal.vm.ThreadContainers"

static bool root_members_find(Vm *vm, const Klass *containers, Oop *set) {
    return static_follow(vm, containers, "ROOT_CONTAINER", set) && static_follow(vm, set->klass, "VTHREADS", set);
}

bool hotspot_virtual_threads_are_tracked(Vm *vm) {
    const Klass *klass = hotspot_virtual_thread_klass(vm);
    Oop set;
    return !klass || root_members_find(vm, boot_class_named(vm, klass, CONTAINERS_CLASS), &set);
}

// Lists the containers' members, which include platform threads, and some duplicates.
static GArray *members_list(Vm *vm, const Klass *klass, bool *complete) {
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Address));
    const Klass *containers = boot_class_named(vm, klass, CONTAINERS_CLASS);
    Oop object;
    *complete = root_members_find(vm, containers, &object);
    if (*complete)
        keys_append(vm, &object, members);
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Address));
    if (static_follow(vm, containers, "CONTAINER_REGISTRY", &object))
        keys_append(vm, &object, references);
    for (guint i = 0; i < references->len; i++)
        if (oop_read(vm, g_array_index(references, Address, i), &object) &&
            oop_follow(vm, &object, "referent", &object))
            container_append(vm, object, members);
    g_autoptr(GArray) platform = threads_list(vm);
    for (guint i = 0; i < platform->len; i++)
        if (thread_object(vm, g_array_index(platform, Address, i), true, &object))
            g_array_append_val(members, object.address);
    g_array_sort(members, compare_leading_u64); // neighbours share pages
    return members;
}

GArray *hotspot_virtual_threads_list(Vm *vm, bool *complete) {
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(Address));
    const Klass *klass = hotspot_virtual_thread_klass(vm);
    *complete = true;
    if (!klass)
        return threads;
    g_autoptr(GArray) members = members_list(vm, klass, complete);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < members->len; i++) {
        Oop thread;
        Address address = g_array_index(members, Address, i);
        if (!g_hash_table_add(seen, GSIZE_TO_POINTER(address)) || !oop_read(vm, address, &thread))
            continue;
        if (thread.klass == klass)
            g_array_append_val(threads, address);
        scopes_append(vm, &thread, members);
    }
    g_array_sort(threads, compare_leading_u64);
    return threads;
}

// Since JDK 24, a freeze (runtime/continuationFreezeThaw.cpp) moves the thread's LockStack to the start of its newest
// chunk's stack, and StackChunk.lockStackSize counts the entries.
static bool lock_stack_holds(Vm *vm, const Oop *thread, Address object) {
    Oop chunk;
    if (!oop_follow(vm, thread, "cont", &chunk) || !oop_follow(vm, &chunk, "tail", &chunk))
        return false;
    bool narrow = chunk_is_compressed(vm, &chunk);
    for (int64_t i = oop_integer(vm, &chunk, "lockStackSize", 0) % UINT8_MAX; i-- > 0;) {
        uint64_t word = read_u64(vm->reader, chunk.address + chunk.klass->fixed_bytes + i * WORD_BYTES);
        if ((narrow ? oop_decode(vm, (uint32_t)word) : oop_resolve(vm, word, (OopHolder){.chunk = &chunk})) == object)
            return true;
    }
    return false;
}

char *virtual_owner_name(Vm *vm, int64_t id, Address locked) {
    bool complete;
    g_autoptr(GArray) threads = hotspot_virtual_threads_list(vm, &complete);
    Oop thread;
    for (guint i = 0; i < threads->len; i++)
        if (oop_read(vm, g_array_index(threads, Address, i), &thread) &&
            (id ? oop_integer(vm, &thread, "tid", 0) == id : lock_stack_holds(vm, &thread, locked)))
            return thread_object_name(vm, &thread);
    return NULL;
}

#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/libjvm.h"

// OopStorage (gc/shared/oopStorage.hpp and .inline.hpp) starts with _name and _active_array. An ActiveArray is _size,
// _block_count and _refcount, and then the pointers to its Blocks. A Block starts with _data, _allocated_bitmask and
// _owner_address (once _owner). This holds from JDK 11 to 27.
enum { STORAGE_NAME = 0, STORAGE_ACTIVE = 8, ACTIVE_CAPACITY = 0, ACTIVE_COUNT = 8, ACTIVE_BLOCKS = 24 };
enum { BLOCK_SLOTS = 64, BLOCK_ALLOCATED = BLOCK_SLOTS * WORD_BYTES, BLOCK_OWNER = BLOCK_ALLOCATED + WORD_BYTES };
enum { MAX_BLOCKS = 1 << 26, MAX_NAME = 64 };

static uint64_t word_or_zero(Vm *vm, Address address) {
    return address % WORD_BYTES == 0 ? reader_peek(vm->reader, address, WORD_BYTES) : 0;
}

// The name of the OopStorage at the address; NULL if there is none. An empty storage has no block with which to
// validate it.
static const char *storage_probe(Vm *vm, Address storage, bool may_be_empty) {
    Address active = word_or_zero(vm, storage + STORAGE_ACTIVE);
    uint64_t capacity = active ? word_or_zero(vm, active + ACTIVE_CAPACITY) : 0;
    if (__builtin_popcountll(capacity) != 1 || capacity > MAX_BLOCKS)
        return NULL;
    uint64_t count = word_or_zero(vm, active + ACTIVE_COUNT);
    if (count ? count > capacity || word_or_zero(vm, word_or_zero(vm, active + ACTIVE_BLOCKS) + BLOCK_OWNER) != storage
              : !may_be_empty)
        return NULL;
    char name[MAX_NAME] = {0};
    Address text = word_or_zero(vm, storage + STORAGE_NAME);
    size_t length = 0;
    while (length < MAX_NAME - 1 && reader_try(vm->reader, text + length, &name[length], 1) &&
           g_ascii_isprint(name[length]))
        length++;
    if (length == 0 || name[length])
        return NULL;
    return g_intern_string(g_str_equal(name, "StringTable weak") ? "StringTable Weak" : name);
}

static RootKind storage_kind(const char *name) {
    return g_str_equal(name, "StringTable Weak")          ? ROOT_STRING_TABLE
           : g_str_equal(name, "ObjectSynchronizer Weak") ? ROOT_MONITOR
                                                          : ROOT_STORAGE;
}

static bool storage_add(Vm *vm, Address storage, bool may_be_empty, Storages *storages) {
    const char *name = storage_probe(vm, storage, may_be_empty);
    for (unsigned i = 0; name && i < storages->count; i++)
        if (storages->items[i].address == storage)
            return true;
    if (!name || storages->count == MAX_STORAGES)
        return false;
    bool weak = strstr(name, "Weak") != NULL; // each weak storage says so in its name
    storages->items[storages->count++] =
        (HandleTable){name, storage_kind(name), weak, .address = storage, .walk = storage_walk};
    return true;
}

// OopStorageSet::_storages (gc/shared/oopStorageSet.hpp, since JDK 14) is an array in libjvm's data, so the others lie
// on both sides of a pointer to the one that is known.
static void storages_add_neighbours(Vm *vm, const Address *words, size_t count, Address known, Storages *storages) {
    for (size_t i = 0; i < count; i++) {
        if (words[i] != known)
            continue;
        for (size_t k = i; k > 0 && storage_add(vm, words[k - 1], true, storages);)
            k--;
        for (size_t k = i + 1; k < count && storage_add(vm, words[k], true, storages);)
            k++;
    }
}

// Before OopStorageSet, a static pointed to each storage or, for the string table's, to the table that points to it.
// All were allocated by one thread as the VM started, and so lie near each other.
static void storages_add_scattered(Vm *vm, const Address *words, size_t count, Address known, Storages *storages) {
    enum { NEAR_BYTES = 64 << 20, TABLE_WORDS = 8 };
    for (size_t i = 0; i < count; i++) {
        if (words[i] - known + NEAR_BYTES > 2 * NEAR_BYTES || storage_add(vm, words[i], false, storages))
            continue;
        for (size_t k = 0; k < TABLE_WORDS; k++) {
            Address member = word_or_zero(vm, words[i] + k * WORD_BYTES);
            if (member - known + NEAR_BYTES <= 2 * NEAR_BYTES)
                storage_add(vm, member, false, storages);
        }
    }
}

bool storages_find(Vm *vm, Address jni_globals, Storages *storages) {
    Span data = libjvm_data(vm);
    size_t count = (data.end - data.start) / WORD_BYTES;
    g_autofree Address *words = read_array(vm->reader, data.start, count, WORD_BYTES);
    if (!words || !storage_add(vm, jni_globals, true, storages))
        return false;
    if (jdk_trait(vm, TRAIT_STORAGE_SET))
        storages_add_neighbours(vm, words, count, jni_globals, storages);
    else
        storages_add_scattered(vm, words, count, jni_globals, storages);
    return storages->count > 2;
}

void storage_walk(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data) {
    Reader *reader = vm->reader;
    Address active = read_address(reader, table->address + STORAGE_ACTIVE);
    uint64_t count = read_u64(reader, active + ACTIVE_COUNT);
    bool sound = count <= MAX_BLOCKS && count <= read_u64(reader, active + ACTIVE_CAPACITY);
    g_autofree Address *blocks = sound ? read_array(reader, active + ACTIVE_BLOCKS, count, sizeof *blocks) : NULL;
    for (size_t i = 0; sound && i < count && !reader_has_fault(reader); i++) {
        sound = read_address(reader, blocks[i] + BLOCK_OWNER) == table->address;
        for (uint64_t used = sound ? read_u64(reader, blocks[i] + BLOCK_ALLOCATED) : 0; used; used &= used - 1) {
            Address slot = blocks[i] + (Address)__builtin_ctzll(used) * WORD_BYTES;
            visit(data, slot, oop_load_root(vm, slot, false));
        }
    }
    if (!sound)
        reader_fault(reader, "the blocks of the %s storage keep changing", table->name);
}

// Thread (runtime/thread.hpp) declares _handle_area, _metadata_handles and _stack_base in this order, in all JDKs.
Address thread_handle_area(Vm *vm, Address stack_base_field) {
    return read_address(vm->reader, stack_base_field - 2UL * WORD_BYTES);
}

// Arena (memory/arena.hpp; allocation.hpp in JDK 8) has _first, _chunk, _hwm and _max, and a Chunk starts with _next
// and _len. Tags that JDK 25 added come before the former, and lengthen a Chunk's header too. _max tells which of the
// layouts holds.
void arena_walk(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data) {
    enum { CHUNK_NEXT = 0, CHUNK_LENGTH = 8, MAX_CHUNK_BYTES = 1 << 24 };
    static const struct { unsigned members, chunk_header; } layouts[] = {{8, 16}, {16, 24}, {16, 16}};
    struct {
        Address first, current, mark, end;
    } arena;
    unsigned header = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts) && !header; i++)
        if (read_bytes(vm->reader, table->address + layouts[i].members, &arena, sizeof arena) &&
            arena.current + layouts[i].chunk_header + word_or_zero(vm, arena.current + CHUNK_LENGTH) == arena.end &&
            arena.mark > arena.current && arena.mark <= arena.end)
            header = layouts[i].chunk_header;
    if (!header) {
        if (!table->thread_in_vm && !vm->target->running) // otherwise the thread may be switching between two chunks
            reader_fault(vm->reader, "there is no handle area at " ADDRESS_FORMAT, table->address);
        return;
    }
    ChainGuard guard = {0};
    for (Address chunk = arena.first; chain_continues(vm, &guard, chunk);
         chunk = chunk == arena.current ? 0 : read_address(vm->reader, chunk + CHUNK_NEXT)) {
        Address start = chunk + header;
        uint64_t bytes = chunk == arena.current ? arena.mark - start : read_u64(vm->reader, chunk + CHUNK_LENGTH);
        for (Address slot = start; slot < start + MIN(bytes, MAX_CHUNK_BYTES); slot += WORD_BYTES)
            visit(data, slot, oop_resolve(vm, read_u64(vm->reader, slot), (OopHolder){.thread = table->thread}));
    }
}

// JNIHandleBlock (runtime/jniHandles.hpp) declares _next, _last and _pop_frame_link in this order, in all JDKs.
Address jni_block_outer_frame(Vm *vm, Address next_field) {
    return read_address(vm->reader, next_field + 2UL * WORD_BYTES);
}

// JavaCallWrapper (runtime/javaCalls.hpp) starts with _thread and _handles, in all JDKs.
Address entry_frame_handles(Vm *vm, Address thread, Address wrapper_slot) {
    Address wrapper = word_or_zero(vm, wrapper_slot);
    return wrapper > wrapper_slot && word_or_zero(vm, wrapper) == thread ? word_or_zero(vm, wrapper + WORD_BYTES) : 0;
}

// ClassLoaderData (classfile/classLoaderData.hpp). Up to JDK 10 it holds its loader and its _dependencies itself.
LoaderHandles loader_data_decode(Vm *vm, Address loader_data) {
    enum { DEPENDENCIES = 8, JDK_8_KLASSES = 40 };
    Reader *reader = vm->reader;
    bool jdk_8 = hotspot(vm)->at.loader_data.klasses == ABSENT;
    Address keep_alive = loader_data + jdk_trait(vm, TRAIT_LOADER_KEEP_ALIVE_OFFSET);
    Address klasses = loader_data + (jdk_8 ? JDK_8_KLASSES : hotspot(vm)->at.loader_data.klasses);
    Address handles = jdk_8 ? klasses + WORD_BYTES : klasses - WORD_BYTES;
    LoaderHandles loader = {
        .handles = {"ClassLoaderData", ROOT_LOADER_DATA, .address = read_address(reader, handles)},
        .first_klass = read_address(reader, klasses),
        .dependencies = hotspot(vm)->loader_in_handle ? 0 : loader_data + DEPENDENCIES,
        .has_mirror_holder = read_u8(reader, loader_data + jdk_trait(vm, TRAIT_LOADER_HIDDEN_OFFSET)),
        .keep_alive = jdk_8 ? read_u8(reader, keep_alive) : read_u16(reader, keep_alive),
    };
    const Klass *first = klass_probe(vm, loader.first_klass);
    if (first && first->loader_data && first->loader_data != loader_data)
        reader_fault(reader, "the ClassLoaderData at " ADDRESS_FORMAT " is laid out in an unknown way", loader_data);
    return loader;
}

// Each of the two kinds of metaspace has a VirtualSpaceList: its first node, and soon after it the number of words that
// all its nodes reserve. A node starts with the next one, and soon after it has a ReservedSpace's base and size. Up to
// JDK 15 a static points to the list; since then to a context, which points to it after its name.
#include "backends/hotspot/metadata/metaspace.h"

#include "backends/hotspot/handles/storages.h"

enum { FIRST_JDK_WITH_CONTEXTS = 16, MAX_LISTS = 2, MAX_NODES = 1 << 16, HEAD_WORDS = 6, GRANULE_BYTES = 64 * 1024 };

typedef struct {
    unsigned count;
    Address first_node[MAX_LISTS]; // the fields that point to them
} Lists;

// The bytes that the nodes reserve, or 0 if they are none. `spans` may be NULL.
static uint64_t nodes_read(Vm *vm, Address node, GArray *spans) {
    // Before the base JDK 8 to 10 have a MemRegion, and JDK 11 a flag.
    unsigned at = vm->dialect.major >= FIRST_JDK_WITH_CONTEXTS ? 1 : vm->dialect.major <= 10 ? 3 : 2;
    uint64_t total = 0;
    for (unsigned steps = 0; node; steps++) {
        uint64_t words[HEAD_WORDS];
        if (steps == MAX_NODES || node % WORD_BYTES != 0 || !reader_try(vm->reader, node, words, sizeof words))
            return 0;
        if (!words[at] || words[at] % PAGE_BYTES != 0 || !words[at + 1] || words[at + 1] % GRANULE_BYTES != 0)
            return 0;
        if (spans)
            g_array_append_vals(spans, &(Span){words[at], words[at] + words[at + 1]}, 1);
        total += words[at + 1];
        node = words[0];
    }
    return total;
}

static void list_consider(Vm *vm, Address first_node, Lists *lists) {
    uint64_t words[HEAD_WORDS];
    if (lists->count == MAX_LISTS || first_node == lists->first_node[0] || first_node % WORD_BYTES != 0 ||
        !reader_try(vm->reader, first_node, words, sizeof words))
        return;
    for (size_t i = 1; i < HEAD_WORDS; i++) {
        if (words[i] && words[i] % (GRANULE_BYTES / WORD_BYTES) == 0 &&
            nodes_read(vm, words[0], NULL) / WORD_BYTES == words[i]) {
            lists->first_node[lists->count++] = first_node;
            return;
        }
    }
}

// The lists were allocated by the thread that made the heap, and so lie near it.
static bool lists_find(Vm *vm, void *part, GError **error) {
    enum { NEAR_BYTES = 64 << 20 };
    Span data = libjvm_data(vm);
    size_t count = (data.end - data.start) / WORD_BYTES;
    g_autofree Address *words = read_array(vm->reader, data.start, count, WORD_BYTES);
    Address near = read_address(vm->reader, vm->dialect.at.collected_heap) - NEAR_BYTES;
    for (size_t i = 0; words && i < count; i++) {
        Address list = 0;
        if (words[i] - near > 2 * NEAR_BYTES)
            continue;
        if (vm->dialect.major < FIRST_JDK_WITH_CONTEXTS)
            list_consider(vm, words[i], part);
        else if (reader_try(vm->reader, words[i] + WORD_BYTES, &list, sizeof list) && list - near <= 2 * NEAR_BYTES)
            list_consider(vm, list + 2UL * WORD_BYTES, part); // after a vtable and a name
    }
    return reader_check(vm->reader, error) &&
           (((Lists *)part)->count > 0 ||
            fail(error, ERROR_UNSUPPORTED, "this VM (%s) keeps its metaspace in an unknown way", vm->dialect.version));
}

static const PartType lists_part = {.size = sizeof(Lists), .finish = lists_find};

void metaspace_reservations(Vm *vm, GArray *spans) {
    const Lists *lists = vm_part_or_fault(vm, &lists_part);
    for (unsigned i = 0; lists && i < lists->count; i++)
        nodes_read(vm, read_address(vm->reader, lists->first_node[i]), spans);
}

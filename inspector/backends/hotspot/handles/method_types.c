// When the VM links a call with a MethodType made of the JDK's own classes, it keeps that object for good.
// SystemDictionary::_invoke_method_table (classfile/systemDictionary.hpp) is not exported. Its base class
// BasicHashtable is, and the table is recognised by its number of buckets and the size of its entries. This holds for
// JDK 8 to 15.
#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/libjvm.h"
#include "model/chain.h"

enum {
    BUCKETS = 139, // SystemDictionary::_invoke_method_size
    // SymbolPropertyEntry (classfile/dictionary.hpp) has _symbol_mode, _method and _method_type after its literal.
    METHOD_TYPE_AFTER_LITERAL = 3 * WORD_BYTES,
    NEARBY_BYTES = 2048,
};

typedef struct {
    uint64_t table_size, buckets, entry_size, next, literal, neighbour;
    Address table;
} MethodTypes;

BINDINGS(bindings) = {
    {offsetof(MethodTypes, table_size), "u4 BasicHashtable<mtInternal>::_table_size"},
    {offsetof(MethodTypes, buckets), "BasicHashtable<mtInternal>::_buckets"},
    {offsetof(MethodTypes, entry_size), "?u4 BasicHashtable<mtInternal>::_entry_size"},
    {offsetof(MethodTypes, next), "BasicHashtableEntry<mtInternal>::_next"},
    {offsetof(MethodTypes, literal), "IntptrHashtableEntry::_literal"},
    {offsetof(MethodTypes, neighbour), "?static SystemDictionary::_java_system_loader"},
    {0},
};

static bool int_equals(Vm *vm, Address address, uint64_t expected) {
    uint32_t value;
    return reader_try(vm->reader, address, &value, sizeof value) && value == expected;
}

static Address table_search(Vm *vm, const MethodTypes *at, Span variables) {
    Address table;
    for (Address slot = variables.start; slot < variables.end; slot += WORD_BYTES)
        if (reader_try(vm->reader, slot, &table, sizeof table) && table >= PAGE_BYTES && table % WORD_BYTES == 0 &&
            int_equals(vm, table + at->table_size, BUCKETS) &&
            (at->entry_size == ABSENT ||
             int_equals(vm, table + at->entry_size, at->literal + METHOD_TYPE_AFTER_LITERAL + WORD_BYTES)))
            return table;
    return 0;
}

// The linker keeps the variables of one source file together, which spares a look at all of libjvm's.
static bool table_find(Vm *vm, void *part, GError **error) {
    MethodTypes *at = part;
    if (at->neighbour != ABSENT)
        at->table = table_search(vm, at, (Span){at->neighbour - NEARBY_BYTES, at->neighbour + NEARBY_BYTES});
    at->table = at->table ?: table_search(vm, at, libjvm_data(vm));
    return at->table ||
           fail(error, ERROR_UNSUPPORTED, "this VM's table of method types (%s) cannot be found", vm->version);
}

static const PartType method_types_part = {sizeof(MethodTypes), bindings, table_find};

void vm_slots_of_method_types(Vm *vm, GArray *slots) {
    const MethodTypes *at = vm_part_or_fault(vm, &method_types_part);
    Address buckets = at ? read_address(vm->reader, at->table + at->buckets) : 0;
    for (size_t i = 0; buckets && i < BUCKETS; i++) {
        ChainGuard guard = {0};
        for (Address entry = read_address(vm->reader, buckets + i * WORD_BYTES); chain_continues(vm, &guard, entry);
             entry = read_address(vm->reader, entry + at->next)) {
            VmSlot found = {"SymbolPropertyEntry::_method_type",
                            .slot = entry + at->literal + METHOD_TYPE_AFTER_LITERAL};
            g_array_append_val(slots, found);
        }
    }
}

// An archive has several compact hash tables, which statics of libjvm describe. The strings' is the one whose values
// lead to strings.
#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/libjvm.h"
#include "backends/hotspot/metadata/offsets.h"
#include "model/heap_layout.h"

// SimpleCompactHashtable (classfile/compactHashtable.hpp), since JDK 9: _base_address, _bucket_count, _entry_count,
// _buckets and _entries.
typedef struct {
    Address base;
    uint32_t bucket_count, entry_count;
    Address buckets, entries;
} CompactTable;

// A bucket is the offset of its first entry, below two bits of type. One more bucket ends the table.
enum { BUCKET_TYPE_SHIFT = 30, BUCKET_VALUE_ONLY = 1, BUCKET_END = 3 };

static bool table_is_plausible(Vm *vm, const CompactTable *table) {
    enum { MAX_COUNT = 1 << 22 };
    uint32_t end;
    return table->base && table->buckets - table->base <= UINT32_MAX && table->entries - table->base <= UINT32_MAX &&
           table->bucket_count - 1 < MAX_COUNT && table->entry_count - 1 < MAX_COUNT &&
           reader_try(vm->reader, table->buckets + table->bucket_count * sizeof end, &end, sizeof end) &&
           end >> BUCKET_TYPE_SHIFT == BUCKET_END &&
           end % (1 << BUCKET_TYPE_SHIFT) - table->entry_count <= table->entry_count;
}

static GArray *tables_find(Vm *vm) {
    GArray *tables = g_array_new(FALSE, FALSE, sizeof(CompactTable));
    Span span = libjvm_data(vm);
    size_t size = span.end - span.start;
    g_autofree uint8_t *data = read_array(vm->reader, span.start, size, 1);
    for (size_t at = 0; data && at + sizeof(CompactTable) <= size; at += WORD_BYTES) {
        CompactTable table;
        memcpy(&table, data + at, sizeof table);
        if (table_is_plausible(vm, &table))
            g_array_append_val(tables, table);
    }
    return tables;
}

// An entry is a hash and a value, or in a bucket of one entry the value alone.
static GArray *table_values(Vm *vm, const CompactTable *table) {
    g_autoptr(GArray) buckets = metadata_items_read(vm, table->buckets, table->bucket_count + 1, sizeof(uint32_t));
    const uint32_t *bucket = (const uint32_t *)buckets->data;
    uint32_t words = buckets->len ? bucket[table->bucket_count] % (1 << BUCKET_TYPE_SHIFT) : 0;
    g_autoptr(GArray) entries = metadata_items_read(vm, table->entries, words, sizeof(uint32_t));
    GArray *values = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t at = 0;
    for (guint i = 0; i + 1 < buckets->len; i++) {
        uint32_t stride = bucket[i] >> BUCKET_TYPE_SHIFT == BUCKET_VALUE_ONLY ? 1 : 2;
        for (uint32_t end = MIN(bucket[i + 1] % (1 << BUCKET_TYPE_SHIFT), entries->len); at + stride <= end;
             at += stride)
            g_array_append_val(values, g_array_index(entries, uint32_t, at + stride - 1));
    }
    return values;
}

static bool is_instance_of(Vm *vm, Address address, const char *name, Oop *oop) {
    return oop_probe(vm, address, oop) && g_str_equal(oop->klass->name, name);
}

// Up to JDK 20 a value is a compressed reference of the VM that wrote the archive. Its heap regions have been mapped
// since, moved by a whole number of regions, so the lowest value lies in the first region of one of those mappings.
static bool references_decode(Vm *vm, const GArray *values, const Mapping *mapping, unsigned shift, GArray *strings) {
    enum { SMALLEST_REGION = 1 << 20, SAMPLES = 64 };
    uint64_t lowest = UINT32_MAX;
    for (guint i = 0; i < values->len; i++)
        lowest = MIN(lowest, g_array_index(values, uint32_t, i));
    PointerEncoding encoding = {true, mapping->span.start - ((lowest << shift) & -(uint64_t)SMALLEST_REGION), shift};
    for (guint i = 0; i < values->len; i++) {
        Address address = pointer_decode(&encoding, g_array_index(values, uint32_t, i));
        Oop string;
        if (i < SAMPLES && !is_instance_of(vm, address, STRING_CLASS, &string)) {
            g_array_set_size(strings, 0);
            return false;
        }
        g_array_append_val(strings, address);
    }
    return true;
}

static void strings_find_in_regions(Vm *vm, const GArray *tables, GArray *strings) {
    Span heap = heap_reserved(vm);
    const GArray *mappings = vm->target->mappings;
    for (guint i = 0; i < tables->len; i++) {
        g_autoptr(GArray) values = NULL;
        ARRAY_FOREACH (const Mapping, mapping, mappings) {
            if (!*mapping->path || !span_contains(heap, mapping->span.start))
                continue;
            values = values ?: table_values(vm, &g_array_index(tables, CompactTable, i));
            if (references_decode(vm, values, mapping, 0, strings) ||
                references_decode(vm, values, mapping, 3, strings))
                return;
        }
    }
}

typedef struct {
    Vm *vm;
    const GArray *tables;
    GArray *strings;
    bool found;
} ArraySearch;

// Appends the elements of an Object[] of strings or, one level deep, of such arrays. False for any other object.
static bool array_flatten(Vm *vm, Address address, bool may_nest, GArray *strings) { // NOLINT(misc-no-recursion)
    Oop array;
    Oop first;
    if (!is_instance_of(vm, address, "java.lang.Object[]", &array) || array.length == 0)
        return false;
    bool flat = is_instance_of(vm, oop_load(vm, oop_element_address(&array, 0)), STRING_CLASS, &first);
    for (uint32_t i = 0; i < array.length && !reader_has_fault(vm->reader); i++) {
        Address element = oop_load(vm, oop_element_address(&array, i));
        if (flat && element)
            g_array_append_val(strings, element);
        else if (!flat && !(may_nest && array_flatten(vm, element, false, strings)))
            return false;
    }
    return true;
}

// From JDK 21 to 26 a value is an index into an array that one of the VM's handles holds.
static void string_array_try(void *data, Address slot G_GNUC_UNUSED, Address object) {
    ArraySearch *search = data;
    if (search->found)
        return;
    bool of_strings = array_flatten(search->vm, object, true, search->strings);
    for (guint i = 0; of_strings && i < search->tables->len; i++)
        search->found |= g_array_index(search->tables, CompactTable, i).entry_count == search->strings->len;
    if (!search->found)
        g_array_set_size(search->strings, 0);
}

static void object_array_collect(void *data, Address slot G_GNUC_UNUSED, Address object) {
    ArraySearch *search = data;
    Oop array;
    if (is_instance_of(search->vm, object, "java.lang.Object[]", &array) && array.length > 0)
        g_array_append_val(search->strings, array);
}

// False unless each value leads to a string.
static bool roots_decode(Vm *vm, const GArray *values, const Oop *segments, size_t count, GArray *strings) {
    for (guint i = 0; i < values->len; i++) {
        uint32_t root = g_array_index(values, uint32_t, i);
        const Oop *segment = root / segments->length < count ? &segments[root / segments->length] : NULL;
        Address address = segment && root % segments->length < segment->length
                              ? oop_load(vm, oop_element_address(segment, root % segments->length))
                              : 0;
        Oop string;
        if (!is_instance_of(vm, address, STRING_CLASS, &string)) {
            g_array_set_size(strings, 0);
            return false;
        }
        g_array_append_val(strings, address);
    }
    return true;
}

// Since JDK 27 a value is the number of one of the archive's roots (AOTMappedHeapLoader::get_root,
// cds/aotMappedHeapLoader.cpp). These lie in segments of one length, whose handles the VM has made one after another.
static void strings_find_in_roots(Vm *vm, const GArray *tables, const HandleTable *globals, GArray *strings) {
    g_autoptr(GArray) arrays = g_array_new(FALSE, FALSE, sizeof(Oop));
    handle_table_visit(vm, globals, object_array_collect, &(ArraySearch){vm, .strings = arrays});
    for (guint i = 0; i < tables->len; i++) {
        g_autoptr(GArray) values = table_values(vm, &g_array_index(tables, CompactTable, i));
        for (guint k = 0; values->len > 0 && k < arrays->len; k++)
            if (roots_decode(vm, values, &g_array_index(arrays, Oop, k), arrays->len - k, strings))
                return;
    }
}

GArray *shared_strings_read(Vm *vm) {
    unsigned form = jdk_trait(vm, TRAIT_ARCHIVED_STRINGS);
    GArray *strings = g_array_new(FALSE, FALSE, sizeof(Address));
    if (form == STRINGS_NOT_ARCHIVED)
        return strings;
    g_autoptr(GArray) tables = tables_find(vm);
    HandleTable globals;
    if (tables->len > 0 && form == STRINGS_BY_REFERENCE)
        strings_find_in_regions(vm, tables, strings);
    else if (tables->len == 0 || !handle_table_find(vm, "VM Global", &globals, NULL))
        return strings;
    else if (form == STRINGS_BY_ROOT_INDEX)
        strings_find_in_roots(vm, tables, &globals, strings);
    else
        handle_table_visit(vm, &globals, string_array_try, &(ArraySearch){vm, tables, strings, false});
    return strings;
}

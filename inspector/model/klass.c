#include "model/klass.h"

#include "backends/hotspot/hotspot.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/oop.h"

#include <string.h>

struct KlassCache {
    GHashTable *by_address;
    GPtrArray *by_index;
    GStringChunk *texts;
    GString *symbol, *name; // scratch
    Klass *of_the_lost;
};

static void klass_free(void *klass) {
    g_clear_pointer(&((Klass *)klass)->fields, g_array_unref);
    g_free(klass);
}

KlassCache *klass_cache_new(void) {
    KlassCache *cache = g_new(KlassCache, 1);
    *cache = (KlassCache){g_hash_table_new(NULL, NULL),
                          g_ptr_array_new_with_free_func(klass_free),
                          g_string_chunk_new((size_t)32 * 1024),
                          g_string_new(NULL),
                          g_string_new(NULL),
                          NULL};
    return cache;
}

void klass_cache_clear(KlassCache *cache) {
    g_hash_table_remove_all(cache->by_address);
    g_ptr_array_set_size(cache->by_index, 0);
    cache->of_the_lost = NULL;
    g_string_chunk_clear(cache->texts);
}

void klass_cache_free(KlassCache *cache) {
    g_hash_table_unref(cache->by_address);
    g_ptr_array_unref(cache->by_index);
    g_string_chunk_free(cache->texts);
    g_string_free(cache->symbol, TRUE);
    g_string_free(cache->name, TRUE);
    g_free(cache);
}

const char *klass_cache_keep(KlassCache *cache, const GString *text) {
    return g_string_chunk_insert_len(cache->texts, text->str, (gssize)text->len);
}

static bool symbol_try(Vm *vm, Address symbol, GString *out) {
    uint16_t length;
    uint8_t body[UINT16_MAX];
    if (!reader_try(vm->reader, symbol + hotspot(vm)->at.symbol.length, &length, sizeof length) ||
        !reader_try(vm->reader, symbol + hotspot(vm)->at.symbol.body, body, length))
        return false;
    text_append_modified_utf8(out, body, length);
    return true;
}

void symbol_append(Vm *vm, Address symbol, GString *out) {
    if (!symbol_try(vm, symbol, out))
        reader_fault(vm->reader, "there is no Symbol at " ADDRESS_FORMAT, symbol);
}

const char *symbol_text(Vm *vm, Address symbol) {
    symbol_append(vm, symbol, g_string_truncate(vm->klasses->symbol, 0));
    return klass_cache_keep(vm->klasses, vm->klasses->symbol);
}

static bool lists_ancestor(Vm *vm, Address klass, size_t depth, Address ancestor) {
    Address listed;
    return reader_try(vm->reader, klass + hotspot(vm)->at.klass.primary_supers + depth * WORD_BYTES, &listed,
                      sizeof listed) &&
           listed == ancestor;
}

// A Klass lists its first ancestors, from Object down to itself. Interfaces and deep classes are not in their own
// list, so each that it names must be found in its own.
static bool has_ancestry(Vm *vm, Address address, Address super) {
    Address ancestors[PRIMARY_SUPERS];
    if (!reader_try(vm->reader, address + hotspot(vm)->at.klass.primary_supers, ancestors, sizeof ancestors))
        return false;
    for (size_t depth = 0; depth < PRIMARY_SUPERS; depth++)
        if (ancestors[depth] == address)
            return depth ? super && super == ancestors[depth - 1] : !super;
    for (size_t depth = 0; depth < PRIMARY_SUPERS; depth++)
        if (ancestors[depth] && !lists_ancestor(vm, ancestors[depth], depth, ancestors[depth]))
            return false;
    return ancestors[0] && lists_ancestor(vm, super, 0, ancestors[0]);
}

static bool is_of_kind(Vm *vm, Address klass, uint64_t wanted) {
    uint16_t kind;
    return wanted != ABSENT && reader_try(vm->reader, klass + hotspot(vm)->at.klass.kind, &kind, sizeof kind) &&
           kind == wanted;
}

Address klass_refined_from(Vm *vm, Address klass) {
    __auto_type at = &hotspot(vm)->at.klass;
    Address super = 0;
    bool is_refined = is_of_kind(vm, klass, at->reference_array_kind) || is_of_kind(vm, klass, at->flat_array_kind);
    return is_refined && reader_try(vm->reader, klass + at->super, &super, sizeof super) ? super : 0;
}

// Positive: an instance's bytes, with a flag. Negative: an array's tag, header, type and log2 element size.
static bool layout_helper_decode(Vm *vm, int32_t helper, Klass *klass) {
    enum { MAX_INSTANCE_BYTES = 1 << 26, MAX_ARRAY_HEADER = 24, MAX_FLAT_SHIFT = 16 };
    const ObjectFormat *format = &vm->format;
    __auto_type at = &hotspot(vm)->at.layout_helper;
    if (helper >= 0) {
        klass->fixed_bytes = helper & ~at->slow_path;
        return klass->fixed_bytes >= header_bytes(format->header) && klass->fixed_bytes % WORD_BYTES == 0 &&
               helper < MAX_INSTANCE_BYTES;
    }
    klass->kind = KLASS_ARRAY;
    klass->fixed_bytes = helper >> at->header_shift % 32 & at->header_mask;
    klass->element_type = helper >> at->type_shift % 32 & at->type_mask;
    unsigned size_shift = helper >> at->size_shift % 32 & at->size_mask;
    if (klass->fixed_bytes <= header_bytes(format->header) || klass->fixed_bytes > MAX_ARRAY_HEADER)
        return false;
    if (size_shift <= MAX_FLAT_SHIFT && is_of_kind(vm, klass->address, hotspot(vm)->at.klass.flat_array_kind)) {
        klass->is_flat_array = true;
        klass->element_type = TYPE_REFERENCE;
        klass->element_bytes = 1U << size_shift;
        return true;
    }
    if (klass->element_type < TYPE_BOOLEAN || klass->element_type > TYPE_REFERENCE)
        return false;
    klass->element_bytes = basic_type_bytes(klass->element_type, format->reference_bytes);
    return size_shift == (unsigned)__builtin_ctz(klass->element_bytes);
}

// JDK 8 exports the loader of instance classes only.
static Address loader_data_read(Vm *vm, const Klass *klass) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address holder = klass->address;
    Address loader_data = 0;
    if (klass->kind == KLASS_ARRAY && at->klass.next_link == ABSENT &&
        (!strchr(vm->klasses->symbol->str, ';') || !reader_try(vm->reader, holder + at->bottom_klass, &holder, 8)))
        return 0;
    return reader_try(vm->reader, holder + at->klass.loader_data, &loader_data, sizeof loader_data) ? loader_data : 0;
}

static void special_kind_detect(Vm *vm, Klass *klass) {
    if (g_str_equal(klass->name, "java.lang.Class")) {
        klass->kind = KLASS_MIRROR;
        klass->size_offset = vm->format.mirror_size_offset;
    } else if (g_str_equal(klass->name, "jdk.internal.vm.StackChunk")) {
        const Field *size = field_find(vm, klass, "size");
        klass->kind = size ? KLASS_STACK_CHUNK : KLASS_INSTANCE;
        klass->size_offset = size ? size->offset : 0;
    }
    klass->is_filler = g_str_has_prefix(klass->name, "jdk.internal.vm.Filler");
}

const Klass *klass_if_known(const Vm *vm, Address address) {
    return g_hash_table_lookup(vm->klasses->by_address, GSIZE_TO_POINTER(address));
}

const Klass *klass_of_the_lost(Vm *vm) {
    KlassCache *cache = vm->klasses;
    Address place = hotspot(vm)->at.object_klass;
    const Klass *object = cache->of_the_lost || place == ABSENT ? NULL : klass_at(vm, read_address(vm->reader, place));
    if (object) {
        cache->of_the_lost = g_new(Klass, 1);
        *cache->of_the_lost = (Klass){.address = object->address,
                                      .index = cache->by_index->len,
                                      .name = LOST_NAME,
                                      .fixed_bytes = object->fixed_bytes,
                                      .loader_data = object->loader_data};
        g_ptr_array_add(cache->by_index, cache->of_the_lost);
    }
    return cache->of_the_lost;
}

const Klass *klass_probe(Vm *vm, Address address) {
    const Klass *known = klass_if_known(vm, address);
    if (known || !address || address % WORD_BYTES != 0)
        return known;

    const CoreOffsets *at = &hotspot(vm)->at;
    KlassCache *cache = vm->klasses;
    Klass found = {.address = address, .index = cache->by_index->len};
    int32_t helper;
    Address name;
    if (!reader_try(vm->reader, address + at->klass.layout_helper, &helper, sizeof helper) ||
        !layout_helper_decode(vm, helper, &found) ||
        !reader_try(vm->reader, address + at->klass.super, &found.super, sizeof found.super) ||
        !has_ancestry(vm, address, found.super) ||
        !reader_try(vm->reader, address + at->klass.name, &name, sizeof name) ||
        !symbol_try(vm, name, g_string_truncate(cache->symbol, 0)) || cache->symbol->len == 0 ||
        (!found.super && !g_str_equal(cache->symbol->str, "java/lang/Object")))
        return NULL;
    if (found.kind == KLASS_ARRAY && klass_refined_from(vm, address))
        reader_try(vm->reader, found.super + at->klass.super, &found.super, sizeof found.super);
    // Up to an update of JDK 21 the class of filler arrays has a name without its bracket (JDK-8319548).
    if (found.kind == KLASS_ARRAY && cache->symbol->str[0] == 'L')
        g_string_prepend_c(cache->symbol, '[');
    class_name_append(g_string_truncate(cache->name, 0), cache->symbol->str);
    found.name = klass_cache_keep(cache, cache->name);
    found.loader_data = loader_data_read(vm, &found);

    Klass *klass = g_memdup2(&found, sizeof found);
    g_ptr_array_add(cache->by_index, klass);
    g_hash_table_insert(cache->by_address, GSIZE_TO_POINTER(address), klass);
    special_kind_detect(vm, klass);
    return klass;
}

const Klass *klass_probe_afresh(Vm *vm, Address address) {
    const Klass *klass = klass_probe(vm, address);
    if (klass || !address || !vm->target->running)
        return klass;
    reader_refresh(vm->reader);
    return klass_probe(vm, address);
}

const Klass *klass_at(Vm *vm, Address address) {
    const Klass *klass = klass_probe(vm, address);
    if (!klass)
        reader_fault(vm->reader, "there is no Klass at " ADDRESS_FORMAT, address);
    return klass;
}

void flat_values_refuse(Vm *vm, const char *holder) {
    instant_refuse(vm, "%s holds flat value objects (--enable-preview), which oopscope cannot read", holder);
}

uint32_t klass_count(const Vm *vm) {
    return vm->klasses->by_index->len;
}

const Klass *klass_by_index(const Vm *vm, uint32_t index) {
    return vm->klasses->by_index->pdata[index];
}

const Klass *klass_super(Vm *vm, const Klass *klass) {
    return klass->super ? klass_at(vm, klass->super) : NULL;
}

bool klass_extends(Vm *vm, const Klass *klass, const char *name) {
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(vm, klass))
        if (g_str_equal(klass->name, name))
            return true;
    return false;
}

Address klass_mirror(Vm *vm, const Klass *klass) {
    return oop_load_root(vm, klass->address + hotspot(vm)->at.klass.java_mirror, hotspot(vm)->mirror_in_handle);
}

#include "commands/memory/areas.h"

#include "backends/hotspot/code/code_cache.h"
#include "backends/hotspot/handles/handles.h"
#include "backends/hotspot/metadata/metaspace.h"
#include "backends/hotspot/own_files.h"
#include "backends/hotspot/thread.h"
#include "backends/oopvm/backend.h"
#include "base/span_search.h"
#include "target/copy/image.h"
#include "target/native/pthreads.h"
#include "target/native/symbols.h"

const char *area_kind_name(AreaKind kind) {
    static const char *const names[] = {"heap",   "metaspace", "shared classes", "code", "stacks",
                                        "malloc", "libraries", "files",          "other"};
    return names[kind];
}

static void claim_add(GArray *claims, Span span, AreaKind kind, Address thread) {
    Area claim = {{span.start & -(Address)PAGE_BYTES, align_up(span.end, PAGE_BYTES)}, kind, .thread = thread};
    if (claim.span.start < claim.span.end)
        g_array_append_val(claims, claim);
}

static void hotspot_claims_add(Vm *vm, GArray *claims) {
    g_autoptr(GArray) metaspace = g_array_new(FALSE, FALSE, sizeof(Span));
    metaspace_reservations(vm, metaspace);
    for (guint i = 0; i < metaspace->len; i++)
        claim_add(claims, g_array_index(metaspace, Span, i), AREA_METASPACE, 0);
    claim_add(claims, class_archives_span(vm), AREA_SHARED, 0);
    g_autoptr(CodeCache) code = code_cache_new(vm, NULL);
    for (guint i = 0; code && i < code_heaps(code)->len; i++)
        claim_add(claims, g_array_index(code_heaps(code), CodeHeap, i).reserved, AREA_CODE, 0);
}

static int compare_areas(const void *a, const void *b) {
    return compare_u64(((const Area *)a)->span.start, ((const Area *)b)->span.start);
}

// What the VM itself knows, by address.
static GArray *claims_read(Vm *vm) {
    GArray *claims = g_array_new(FALSE, FALSE, sizeof(Area));
    struct oopvm_segment header;
    claim_add(claims, heap_reserved(vm), AREA_HEAP, 0);
    if (oopvm_header_read(vm, &header))
        claim_add(claims, (Span){header.metaspace.start, header.metaspace.end}, AREA_METASPACE, 0);
    else
        hotspot_claims_add(vm, claims);
    g_autoptr(GArray) threads = threads_list(vm);
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GHashTable) java_stack_ends = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++) {
        Address thread = g_array_index(threads, Address, i);
        Span stack = thread_stack(vm, thread);
        claim_add(claims, stack, AREA_STACK, thread);
        g_hash_table_add(java_stack_ends, GSIZE_TO_POINTER(stack.end));
        if (stacks->len == 0)
            pthread_stacks_list(vm->target, stack.end, stacks);
    }
    // Since glibc 2.42 a guard page is no mapping of its own, so nothing else shows where the other stacks lie.
    for (guint i = 0; i < stacks->len; i++)
        if (!g_hash_table_contains(java_stack_ends, GSIZE_TO_POINTER(g_array_index(stacks, Span, i).end)))
            claim_add(claims, g_array_index(stacks, Span, i), AREA_STACK, 0);
    g_array_sort(claims, compare_areas);
    return claims;
}

// The end of the memory that glibc's malloc has mapped at the address, or 0. An arena starts with a heap_info, and a
// chunk that is mapped by itself with its size and a flag.
static Address malloc_end(Vm *vm, Address start) {
    enum { ARENA_BYTES = 64 << 20, IS_MAPPED = 2 };
    uint64_t words[4];
    if (!target_read(vm->target, start, words, sizeof words))
        return 0;
    if (start % ARENA_BYTES == 0 && words[0] && words[2] && words[2] <= words[3] && words[3] <= ARENA_BYTES &&
        words[3] % PAGE_BYTES == 0)
        return start + ARENA_BYTES;
    return words[0] == 0 && words[1] % PAGE_BYTES == IS_MAPPED ? start + words[1] - IS_MAPPED : 0;
}

typedef struct {
    Vm *vm;
    GArray *areas;
    GHashTable *libraries; // the paths of the files that are mapped for execution
    const char *const *archives;
    Address malloc_end;
    Address program_break; // 0 for a process, whose mappings name that memory
} Survey;

// The end of malloc's main arena, or 0.
static Address program_break_read(Target *target) {
    g_autoptr(NativeSymbols) symbols = native_symbols_new(target);
    Address variable = native_symbol_find(symbols, "libc.so.6", "__curbrk");
    Address end;
    return variable && target_read(target, variable, &end, sizeof end) ? end : 0;
}

static bool is_guard_page(const Mapping *mapping) {
    return !*mapping->path && mapping->permissions[0] != 'r' && mapping->span.end - mapping->span.start == PAGE_BYTES;
}

// glibc puts one guard page below the stack of each thread that the VM starts for itself.
static bool follows_guard_page(const Survey *survey, const Area *area) {
    const Area *below = survey->areas->len ? &g_array_index(survey->areas, Area, survey->areas->len - 1) : NULL;
    return below && below->span.end == area->span.start && below->kind == AREA_OTHER && is_guard_page(below->mapping);
}

// Gives an area that the VM does not claim its kind, and may shorten it.
static void area_classify(Survey *survey, Area *area) {
    const char *path = area->mapping->path;
    if (!*path && area->span.start >= survey->malloc_end && area_is_committed(area))
        survey->malloc_end = malloc_end(survey->vm, area->span.start);
    if (!*path && area->span.start < survey->malloc_end) {
        area->kind = AREA_MALLOC;
        area->span.end = MIN(area->span.end, survey->malloc_end);
        return;
    }
    bool is_main_arena =
        g_str_equal(path, "[heap]") || (!*path && span_contains(area->span, survey->program_break - 1));
    area->kind = is_main_arena                                                          ? AREA_MALLOC
                 : g_str_equal(path, "[stack]")                                         ? AREA_STACK
                 : !*path && follows_guard_page(survey, area)                           ? AREA_STACK
                 : strstr(path, "java_heap")                                            ? AREA_HEAP // ZGC's
                 : *path != '/' || g_str_has_prefix(path, "/memfd:" OOPVM_SEGMENT_NAME) ? AREA_OTHER
                 : g_strv_contains(survey->archives, path)                              ? AREA_SHARED
                 : g_hash_table_contains(survey->libraries, path)                       ? AREA_LIBRARY
                                                                                        : AREA_FILE;
    area->is_alias = area->kind == AREA_HEAP;
}

GArray *areas_read(Vm *vm, GError **error) {
    g_autoptr(GArray) claims = claims_read(vm);
    const GArray *mappings = target_mappings(vm->target, vm->target->running, error);
    if (!mappings)
        return NULL;
    g_autoptr(GHashTable) libraries = mappings_libraries(mappings);
    g_autofree const char **archives = class_archives_find(vm);
    Survey survey = {vm,        g_array_new(FALSE, FALSE, sizeof(Area)),
                     libraries, archives,
                     0,         vm->target->pid ? 0 : program_break_read(vm->target)};
    guint next = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        for (Address at = mapping->span.start; at < mapping->span.end;) {
            while (next < claims->len && g_array_index(claims, Area, next).span.end <= at)
                next++;
            const Area *claim = next < claims->len ? &g_array_index(claims, Area, next) : NULL;
            bool claimed = claim && claim->span.start <= at;
            Address end = !claim ? mapping->span.end : claimed ? claim->span.end : claim->span.start;
            Area area = {{at, MIN(end, mapping->span.end)}, .mapping = mapping};
            if (claimed) {
                area.kind = claim->kind;
                area.thread = claim->thread;
            } else {
                area_classify(&survey, &area);
            }
            g_array_append_val(survey.areas, area);
            at = area.span.end;
        }
    }
    return survey.areas;
}

const Area *area_find(const GArray *areas, Address address) {
    return span_search(areas, address);
}

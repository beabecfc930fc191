#include "backends/hotspot/code/blob_details.h"
#include "backends/hotspot/code/offsets.h"
#include "backends/hotspot/thread_ops.h"

enum { MAX_HEAPS = 16, FREE_SEGMENT = 0xff, MAX_NAME = 200, MAX_FRAME_WORDS = 1 << 20 };

static void heap_add(CodeCache *cache, Address address) {
    enum { LEAST_SHIFT = 4, MOST_SHIFT = 16 };
    Reader *reader = cache->vm->reader;
    __auto_type at = &cache->at->code_heap;
    CodeHeap heap = {
        {read_address(reader, address + at->memory + at->low),
         read_address(reader, address + at->memory + at->high_boundary)},
        read_address(reader, address + at->memory + at->high),
        read_address(reader, address + at->segment_map + at->low),
        read_u32(reader, address + at->segment_shift),
    };
    if (heap.segment_shift < LEAST_SHIFT || heap.segment_shift > MOST_SHIFT ||
        heap.committed_end - heap.reserved.start > UINT32_MAX)
        reader_fault(reader, "there is no CodeHeap at " ADDRESS_FORMAT, address);
    else
        g_array_append_val(cache->heaps, heap);
}

static void heaps_read(CodeCache *cache) {
    const CodeOffsets *at = cache->at;
    Reader *reader = cache->vm->reader;
    if (at->heaps == ABSENT) {
        heap_add(cache, read_address(reader, at->heap));
        return;
    }
    Address array = read_address(reader, at->heaps);
    uint32_t count = read_u32(reader, array + at->array_length);
    for (Address i = 0; i < MIN(count, MAX_HEAPS); i++)
        heap_add(cache, read_address(reader, read_address(reader, array + at->array_data) + i * WORD_BYTES));
    g_array_sort(cache->heaps, compare_leading_u64);
}

CodeCache *code_cache_new(Vm *vm, GError **error) {
    const CodeOffsets *at = vm_threads(vm)->generates_code ? vm_part(vm, &code_part, error) : NULL;
    if (!at && vm_threads(vm)->generates_code)
        return NULL;
    CodeCache *cache = g_new(CodeCache, 1);
    *cache = (CodeCache){vm, at, g_array_new(FALSE, FALSE, sizeof(CodeHeap)),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (at) {
        heaps_read(cache);
        Address queue = read_address(vm->reader, at->interpreter.queue);
        Address start = read_address(vm->reader, queue + at->interpreter.buffer);
        cache->interpreter = (Span){start, start + read_u32(vm->reader, queue + at->interpreter.limit)};
    }
    return cache;
}

void code_cache_free(CodeCache *cache) {
    g_array_unref(cache->heaps);
    g_hash_table_unref(cache->blobs);
    g_hash_table_unref(cache->names);
    g_free(cache);
}

const GArray *code_heaps(const CodeCache *cache) {
    return cache->heaps;
}

static const char *name_read(CodeCache *cache, Address address) {
    char *name = g_hash_table_lookup(cache->names, GSIZE_TO_POINTER(address));
    if (!name) {
        name = read_c_string(cache->vm->reader, address, MAX_NAME);
        g_hash_table_insert(cache->names, GSIZE_TO_POINTER(address), name);
    }
    return name;
}

static void compiled_read(CodeCache *cache, CodeBlob *blob) {
    __auto_type at = &cache->at->nmethod;
    Reader *reader = cache->vm->reader;
    Address start = blob->span.start;
    blob->method = read_address(reader, start + at->method);
    blob->compile_id = (int32_t)read_u32(reader, start + at->compile_id);
    blob->tier = read_u8(reader, start + at->level);
    blob->osr_bci = (int32_t)read_u32(reader, start + at->entry_bci);
    blob->entry = blob->osr_bci >= 0 ? read_address(reader, start + at->osr_entry)
                  : at->verified_entry != ABSENT
                      ? read_address(reader, start + at->verified_entry)
                      : blob->code.start + read_u16(reader, start + at->verified_entry_offset);
    blob->stubs = blob_part(cache, blob, ABSENT, at->stubs_offset);
    if (blob->tier == 0 || !span_contains(blob->code, blob->stubs))
        blob->stubs = blob->code.end;
    blob->state = compiled_state_name(cache->vm, (int8_t)read_u8(reader, start + at->state), &blob->alive);
}

// False for a block whose blob is still being built, or has been freed since its header was read.
static bool blob_decode(CodeCache *cache, Span block, CodeBlob *blob) {
    __auto_type at = &cache->at->blob;
    Reader *reader = cache->vm->reader;
    Address start = block.start;
    int32_t frame_words = (int32_t)read_u32(reader, start + at->frame_words);
    *blob = (CodeBlob){
        .name = name_read(cache, read_address(reader, start + at->name)),
        .span = {start, start + read_u32(reader, start + at->size)},
        .frame_bytes = frame_words > 0 && frame_words < MAX_FRAME_WORDS ? frame_words * WORD_BYTES : 0,
        .oop_maps = read_address(reader, start + at->oop_maps),
    };
    blob->code = (Span){blob_part(cache, blob, at->code_begin, at->code_offset),
                        blob_part(cache, blob, ABSENT, at->data_offset)};
    blob_classify(cache, blob);
    if (span_contains(blob->span, cache->interpreter.start))
        blob->kind = BLOB_INTERPRETER;
    // The VM gives the unused end of the interpreter's block back, and leaves its size as it was.
    if (blob->kind == BLOB_INTERPRETER)
        blob->span.end = blob->code.end = MIN(blob->span.end, block.end);
    if (blob->kind == BLOB_STUB)
        blob->holds_arguments = read_u8(reader, start + at->must_visit_arguments) == 1;
    if (blob->kind == BLOB_COMPILED)
        compiled_read(cache, blob);
    return blob->name[0] && blob->span.end <= block.end && blob->code.start > start &&
           blob->code.start <= blob->code.end && blob->code.end <= blob->span.end;
}

// The end of the block that starts at the address, and its blob if it has one.
static Address block_read(CodeCache *cache, const CodeHeap *heap, Address block, const CodeBlob **found) {
    __auto_type at = &cache->at->block;
    Reader *reader = cache->vm->reader;
    bool had_fault = reader_has_fault(reader);
    Span content = {block + at->bytes, block + ((Address)read_u32(reader, block + at->length) << heap->segment_shift)};
    *found = g_hash_table_lookup(cache->blobs, GSIZE_TO_POINTER(content.start));
    CodeBlob blob;
    bool fresh = !*found && read_u8(reader, block + at->used) && blob_decode(cache, content, &blob);
    if ((had_fault || reader_check(reader, NULL)) && fresh) {
        CodeBlob *kept = g_memdup2(&blob, sizeof blob);
        g_hash_table_insert(cache->blobs, GSIZE_TO_POINTER(content.start), kept);
        *found = kept;
    }
    return content.end;
}

// Each byte of CodeHeap::_segmap (memory/heap.cpp) says how many segments to step back towards the start of the block,
// in all JDKs.
static const CodeBlob *heap_search(CodeCache *cache, const CodeHeap *heap, Address address) {
    uint64_t segment = (address - heap->reserved.start) >> heap->segment_shift;
    for (uint8_t back = 1; back > 0; segment -= back)
        if (!reader_try(cache->vm->reader, heap->segment_map + segment, &back, 1) || back == FREE_SEGMENT ||
            back > segment)
            return NULL;
    const CodeBlob *blob;
    block_read(cache, heap, heap->reserved.start + (segment << heap->segment_shift), &blob);
    return blob && span_contains(blob->span, address) ? blob : NULL;
}

const CodeBlob *code_blob_at(CodeCache *cache, Address address) {
    ARRAY_FOREACH (const CodeHeap, heap, cache->heaps)
        if (span_contains(heap->reserved, address))
            return heap_search(cache, heap, address);
    return NULL;
}

// Blocks are split and merged while the VM runs, so each start is taken from the segment map, and not from a length.
static void heap_list(CodeCache *cache, const CodeHeap *heap, GPtrArray *blobs) {
    size_t count = (heap->committed_end - heap->reserved.start) >> heap->segment_shift;
    g_autofree uint8_t *map = read_array(cache->vm->reader, heap->segment_map, count, 1);
    for (size_t segment = 0; map && segment < count; segment++) {
        const CodeBlob *blob = NULL;
        if (map[segment] == 0)
            block_read(cache, heap, heap->reserved.start + (segment << heap->segment_shift), &blob);
        if (blob)
            g_ptr_array_add(blobs, (void *)blob);
    }
}

GPtrArray *code_blobs(CodeCache *cache) {
    GPtrArray *blobs = g_ptr_array_new();
    for (guint i = 0; i < cache->heaps->len; i++)
        heap_list(cache, &g_array_index(cache->heaps, CodeHeap, i), blobs);
    return blobs;
}

// A freed block is no longer used, and no two compilations have the same id.
bool code_cache_unchanged(CodeCache *cache) {
    g_autoptr(GList) blobs = g_hash_table_get_values(cache->blobs);
    g_autofree struct {
        int32_t expected_id, compile_id;
        uint8_t used;
    } *now = g_malloc_n(g_hash_table_size(cache->blobs), sizeof *now);
    g_autofree Slice *slices = g_new(Slice, 2 * (size_t)g_hash_table_size(cache->blobs));
    size_t count = 0;
    for (const GList *item = blobs; item; item = item->next) {
        const CodeBlob *blob = item->data;
        if (blob->kind != BLOB_COMPILED)
            continue;
        now[count].expected_id = blob->compile_id;
        slices[2 * count] =
            (Slice){blob->span.start - cache->at->block.bytes + cache->at->block.used, &now[count].used, 1};
        slices[2 * count + 1] = (Slice){blob->span.start + cache->at->nmethod.compile_id, &now[count].compile_id, 4};
        count++;
    }
    bool same = target_read_slices(cache->vm->target, slices, 2 * count);
    for (size_t i = 0; same && i < count; i++)
        same = now[i].used && now[i].compile_id == now[i].expected_id;
    return same;
}

Address code_interpreter_start(const CodeCache *cache) {
    return cache->interpreter.start;
}

char *code_interpreter_part(CodeCache *cache, Address address) {
    if (!span_contains(cache->interpreter, address))
        return NULL;
    Reader *reader = cache->vm->reader;
    for (Address part = cache->interpreter.start;;) {
        uint32_t size = read_u32(reader, part + cache->at->interpreter.part_size);
        if (size == 0)
            return NULL;
        if (address - part < size)
            return read_c_string(reader, read_address(reader, part + cache->at->interpreter.part_description),
                                 MAX_NAME);
        part += size;
    }
}

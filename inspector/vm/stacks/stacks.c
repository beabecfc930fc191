// A capture has three phases. While the target runs, a rehearsal reads the classes involved and faults in our buffers.
// While it stands, the stacks are copied and cut into physical frames, which fixes the code that each one runs. Then
// it runs again, and methods, lines and names are decoded.
#include "vm/metadata/class_info.h"
#include "vm/stacks/hotspot.h"
#include "vm/thread.h"

static void captured_free(void *thread) {
    g_array_unref(((Captured *)thread)->stack.frames);
    g_free(thread);
}

Stacks *stacks_new(Vm *vm, GError **error) {
    const StackBackend *backend = vm->dialect.is_oopvm ? &oopvm_stacks : &hotspot_stacks;
    const void *offsets = vm_part(vm, backend->part, error);
    CodeCache *code = offsets ? code_cache_new(vm, error) : NULL;
    if (!code)
        return NULL;
    Stacks *stacks = g_new(Stacks, 1);
    *stacks = (Stacks){
        .vm = vm,
        .backend = backend,
        .offsets = offsets,
        .code = code,
        .heap = heap_reserved(vm),
        .threads = g_ptr_array_new_with_free_func(captured_free),
        .native_threads = g_array_new(FALSE, FALSE, sizeof(NativeThread)),
        .owned = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(PAGE_BYTES),
        .methods = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .lines = g_hash_table_new(NULL, NULL),
        .sites = g_hash_table_new_full(NULL, NULL, NULL, site_free),
        .slot_types = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .published = g_array_new(FALSE, FALSE, sizeof(Slot)),
        .decoded = g_array_new(FALSE, FALSE, sizeof(Frame)),
        .scratch = g_array_new(FALSE, FALSE, sizeof(Slot)),
    };
    return stacks;
}

void stacks_free(Stacks *stacks) {
    code_cache_free(stacks->code);
    g_ptr_array_unref(stacks->threads);
    g_array_unref(stacks->native_threads);
    g_ptr_array_unref(stacks->owned);
    g_string_chunk_free(stacks->texts);
    g_hash_table_unref(stacks->methods);
    g_hash_table_unref(stacks->lines);
    g_hash_table_unref(stacks->sites);
    g_hash_table_unref(stacks->slot_types);
    g_array_unref(stacks->published);
    g_array_unref(stacks->scratch);
    g_array_unref(stacks->decoded);
    g_clear_pointer(&stacks->resolved, g_hash_table_unref);
    g_clear_pointer(&stacks->unwinder, unwinder_free);
    g_clear_pointer(&stacks->symbols, native_symbols_free);
    g_free(stacks);
}

void *stacks_own(Stacks *stacks, void *memory) {
    g_ptr_array_add(stacks->owned, memory);
    return memory;
}

Captured *captured_add(Stacks *stacks) {
    Captured *thread = g_new0(Captured, 1);
    thread->stack.frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_ptr_array_add(stacks->threads, thread);
    return thread;
}

typedef struct {
    Method method;
    const char *source;
} KnownMethod;

const Method *stacks_method(Stacks *stacks, Address address) {
    Vm *vm = stacks->vm;
    KnownMethod *known = g_hash_table_lookup(stacks->methods, GSIZE_TO_POINTER(address));
    Method method;
    if (!known && method_probe(vm, address, &method)) {
        ClassInfo info = class_info_read(vm, method.holder);
        known = g_new(KnownMethod, 1);
        *known =
            (KnownMethod){method, info.source_file_index ? pool_utf8(vm, &info.pool, info.source_file_index) : NULL};
        g_hash_table_insert(stacks->methods, GSIZE_TO_POINTER(address), known);
    }
    return known ? &known->method : NULL;
}

void frame_locate(Stacks *stacks, Frame *frame, Address method_address, int64_t bci) {
    const Method *method = stacks_method(stacks, method_address);
    if (!method) {
        frame->kind = FRAME_UNKNOWN;
        return;
    }
    frame->method = method;
    frame->source = ((const KnownMethod *)method)->source;
    if (bci < 0 || bci >= method->code_size)
        return;
    void *key = GSIZE_TO_POINTER(method->code + bci);
    void *line;
    if (!g_hash_table_lookup_extended(stacks->lines, key, NULL, &line))
        g_hash_table_insert(stacks->lines, key, line = GINT_TO_POINTER(method_line_at(stacks->vm, method, bci)));
    frame->bci = (int)bci;
    frame->line = GPOINTER_TO_INT(line);
}

// In place, since a second array for each of many threads would double the memory that is touched.
void frames_decode(Stacks *stacks, GArray *frames) {
    GArray *decoded = g_array_set_size(stacks->decoded, 0);
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = frame_at(frames, i);
        if (!frame->method && (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_COMPILED))
            stacks->backend->decode(stacks, frame, decoded);
        else
            g_array_append_vals(decoded, frame, 1);
    }
    g_array_append_vals(g_array_set_size(frames, 0), decoded->data, decoded->len);
}

typedef struct {
    Stacks *stacks;
    GArray *unsettled; // virtual threads that ran while they were read
    uint8_t *buffer;
    size_t buffer_bytes;
} Capture;

static int compare_stack_pointers(const void *a, const void *b) {
    return compare_u64(((const NativeThread *)a)->registers.rsp, ((const NativeThread *)b)->registers.rsp);
}

// A thread is known by its stack, since its id differs between pid namespaces.
static const NativeThread *native_thread_on(const Stacks *stacks, Span stack) {
    const NativeThread *all = (const NativeThread *)stacks->native_threads->data;
    guint low = 0;
    for (guint high = stacks->native_threads->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (all[middle].registers.rsp < stack.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < stacks->native_threads->len && all[low].registers.rsp < stack.end ? &all[low] : NULL;
}

static void state_read(Stacks *stacks, Captured *thread, Address address) {
    thread->stack.thread = thread->memory.thread = address;
    Span whole = thread_stack(stacks->vm, address);
    const NativeThread *native = native_thread_on(stacks, whole);
    if (native) {
        thread->registers = &native->registers;
        thread->stack.tid = native->id;
    }
    stacks->backend->read_state(stacks, thread, whole);
    identity_read(stacks, thread);
    // One damaged thread costs no other.
    if (!reader_check(stacks->vm->reader, NULL))
        thread->stack.damaged = true;
}

static size_t span_bytes(Span span) {
    return span.end - span.start;
}

// Returns the bytes of stack that a capture would copy now.
static size_t rehearse(Stacks *stacks) {
    enum { NATIVE_PART_BYTES = 2048 };
    g_autoptr(GArray) addresses = threads_list(stacks->vm);
    size_t bytes = 0;
    for (guint i = 0; i < addresses->len; i++) {
        Captured thread = {0};
        state_read(stacks, &thread, g_array_index(addresses, Address, i));
        bytes += span_bytes(thread.memory.span) + (stacks->request.native ? NATIVE_PART_BYTES : 0);
    }
    reader_check(stacks->vm->reader, NULL);
    return bytes;
}

static bool memory_copy(Capture *capture, guint first, GError **error) {
    Stacks *stacks = capture->stacks;
    size_t bytes = 0;
    for (guint i = first; i < stacks->threads->len; i++)
        bytes += span_bytes(((Captured *)stacks->threads->pdata[i])->memory.span);
    uint8_t *into = bytes <= capture->buffer_bytes ? capture->buffer : stacks_own(stacks, g_try_malloc(bytes));
    if (bytes && !into)
        return fail(error, ERROR_FAILED, "there is no memory for a copy of the stacks, which take %zu bytes", bytes);
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    for (guint i = first; i < stacks->threads->len && bytes; i++) {
        StackMemory *memory = &((Captured *)stacks->threads->pdata[i])->memory;
        g_array_append_vals(slices, &(Slice){memory->span.start, into, span_bytes(memory->span)}, 1);
        memory->bytes = into;
        into += span_bytes(memory->span);
    }
    if (target_read_slices(stacks->vm->target, (Slice *)slices->data, slices->len))
        return true;
    for (guint i = 0; i < slices->len; i++)
        if (!target_read_slices(stacks->vm->target, &g_array_index(slices, Slice, i), 1))
            ((Captured *)stacks->threads->pdata[first + i])->memory.span = (Span){0};
    return true;
}

// A virtual thread that was read beforehand may have been mounted since.
static void unmounted_settle(Capture *capture, guint early_count) {
    Stacks *stacks = capture->stacks;
    g_autoptr(GHashTable) mounted = g_hash_table_new(NULL, NULL);
    for (guint i = early_count; i < stacks->threads->len; i++) {
        const ThreadStack *stack = stacks->threads->pdata[i];
        if (stack->carrier)
            g_hash_table_add(mounted, GSIZE_TO_POINTER(stack->object));
    }
    for (guint i = 0; i < capture->unsettled->len; i++) {
        Address object = g_array_index(capture->unsettled, Address, i);
        if (!g_hash_table_contains(mounted, GSIZE_TO_POINTER(object)))
            unmounted_add(stacks, object);
    }
    for (guint i = early_count; g_hash_table_size(mounted) > 0 && i-- > 0;)
        if (g_hash_table_contains(mounted, GSIZE_TO_POINTER(((ThreadStack *)stacks->threads->pdata[i])->object)))
            g_ptr_array_remove_index(stacks->threads, i);
}

static bool capture_stopped(Vm *vm, void *data, GError **error) {
    Capture *capture = data;
    Stacks *stacks = capture->stacks;
    for (guint i = 0; i < vm->target->threads->len; i++)
        if (g_array_index(vm->target->threads, NativeThread, i).available)
            g_array_append_val(stacks->native_threads, g_array_index(vm->target->threads, NativeThread, i));
    g_array_sort(stacks->native_threads, compare_stack_pointers);

    g_autoptr(GArray) addresses = threads_list(vm);
    if (!reader_check(vm->reader, error))
        return false;
    guint first = stacks->threads->len;
    for (guint i = 0; i < addresses->len; i++)
        state_read(stacks, captured_add(stacks), g_array_index(addresses, Address, i));
    if (stacks->request.native)
        native_threads_add(stacks);
    if (!memory_copy(capture, first, error))
        return false;
    for (guint i = first; i < first + addresses->len; i++) {
        stacks->backend->walk(stacks, stacks->threads->pdata[i]);
        reader_check(vm->reader, NULL);
    }
    for (guint i = first; i < stacks->threads->len; i++)
        references_resolve(stacks, stacks->threads->pdata[i]);
    unmounted_settle(capture, first);
    return true;
}

static double copy_estimate_ms(size_t threads, size_t bytes) {
    return 0.005 * (double)threads + (double)bytes / 500e3;
}

double stacks_estimate_ms(Vm *vm) {
    g_autoptr(Stacks) stacks = stacks_new(vm, NULL);
    g_autoptr(GArray) addresses = threads_list(vm);
    return stacks ? copy_estimate_ms(addresses->len, rehearse(stacks)) : 0;
}

// Platform threads in the VM's order, and then virtual ones by id.
static int compare_threads(const void *a, const void *b) {
    const ThreadStack *left = *(const ThreadStack *const *)a;
    const ThreadStack *right = *(const ThreadStack *const *)b;
    return left->is_virtual && right->is_virtual ? compare_u64(left->id, right->id)
                                                 : left->is_virtual - right->is_virtual;
}

static bool capture_decode(Stacks *stacks, GError **error) {
    Vm *vm = stacks->vm;
    for (guint i = 0; i < stacks->threads->len; i++) {
        Captured *thread = stacks->threads->pdata[i];
        frames_decode(stacks, thread->stack.frames);
        identity_finish(stacks, &thread->stack);
        if (stacks->request.native)
            native_frames_insert(stacks, thread);
        if (!reader_check(vm->reader, NULL))
            thread->stack.damaged = true;
        for (guint k = 0; k < thread->stack.frames->len; k++) {
            const Frame *frame = frame_at(thread->stack.frames, k);
            thread->stack.damaged |= frame->kind == FRAME_UNKNOWN && !frame->approximate;
        }
    }
    g_ptr_array_sort(stacks->threads, compare_threads);
    return stacks_check(stacks, error) && progress_check(vm->progress, error);
}

bool stacks_check(Stacks *stacks, GError **error) {
    return !stacks->vm->target->running || code_cache_unchanged(stacks->code) ||
           fail(error, ERROR_TORN, "compiled code keeps being freed during the read");
}

const GPtrArray *stacks_capture(Stacks *stacks, const StackRequest *request, GError **error) {
    Vm *vm = stacks->vm;
    g_autoptr(GArray) unsettled = g_array_new(FALSE, FALSE, sizeof(Address));
    Capture capture = {stacks, .unsettled = unsettled};
    stacks->request = *request;
    if (vm->relocator && vm->target->running)
        stacks->resolved = g_hash_table_new(NULL, NULL);
    if (!reader_check(vm->reader, error) ||
        (request->native && vm->target->running && !target_mappings(vm->target, true, error)))
        return NULL;
    for (guint i = 0; request->unmounted && i < request->unmounted->len; i++)
        if (!vm->target->running || !unmounted_add(stacks, g_array_index(request->unmounted, Address, i)))
            g_array_append_val(unsettled, g_array_index(request->unmounted, Address, i));

    size_t bytes = 0;
    if (vm->target->running) {
        bool held_oops = vm->instant.holds_oops;
        bytes = rehearse(stacks);
        vm->instant.holds_oops = held_oops; // nothing of it is kept
        capture.buffer = stacks_own(stacks, g_try_malloc(bytes + bytes / 8));
        capture.buffer_bytes = capture.buffer ? bytes + bytes / 8 : 0;
        for (size_t i = 0; i < capture.buffer_bytes; i += PAGE_BYTES)
            capture.buffer[i] = 0;
    }
    bool captured = instant_stop_briefly(vm, copy_estimate_ms(unsettled->len, bytes), capture_stopped, &capture, error);
    vm->instant.holds_oops = true;
    return captured && capture_decode(stacks, error) ? stacks->threads : NULL;
}

const char *frame_kind_name(FrameKind kind) {
    static const char *const names[] = {"interpreted", "compiled", "inlined", "stub", "entry", "native", "unknown"};
    return names[kind];
}

static void java_frame_append(const Frame *frame, GString *out) {
    g_string_append(out, frame->method->holder->name);
    g_string_append_c(out, '.');
    g_string_append(out, frame->method->name);
    g_string_append_c(out, '(');
    bool is_native = frame->method->access & ACCESS_NATIVE;
    g_string_append(out, is_native ? "Native Method" : frame->source ?: "Unknown Source");
    if (frame->line >= 0 && frame->source)
        g_string_append_printf(out, ":%d", frame->line);
    g_string_append_c(out, ')');
}

void frame_append(Stacks *stacks, const Frame *frame, GString *out) {
    NativeSymbol symbol;
    if (frame->method)
        java_frame_append(frame, out);
    else if (frame->kind == FRAME_UNKNOWN)
        g_string_append(out, frame->approximate ? "<running code that keeps no frame>" : "<undecodable frame>");
    else if (frame->kind == FRAME_ENTRY)
        g_string_append(out, "<call into Java>");
    else if (frame->blob)
        g_string_append_printf(out, "<%s>",
                               frame->blob->kind == BLOB_COMPILED ? "continuation entry" : frame->blob->name);
    else if (frame_symbol(stacks, frame, &symbol))
        native_symbol_append(out, &symbol);
    else
        g_string_append_printf(out, ADDRESS_FORMAT, frame->pc);
}

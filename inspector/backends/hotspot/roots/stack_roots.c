#include "backends/hotspot/frames/internal.h"
#include "backends/hotspot/roots/visit.h"

typedef struct {
    RootVisit *visit;
    const ThreadStack *stack;
    GHashTable *running; // the addresses of the blobs that frames run
} StackVisit;

static void frame_reference_emit(const FrameReference *held, void *data) {
    const StackVisit *at = data;
    const Frame *frame = held->frame;
    Root root = {
        .kind = held->role == HELD_MONITOR ? ROOT_LOCK : ROOT_FRAME,
        .conservative = held->conservative,
        .object = held->object,
        .slot = held->slot,
        .name = held->name,
        .holder = frame->sp,
        .thread = at->stack->thread,
        .method = frame->method ? frame->method->address : 0,
        .depth = (int)(frame - frame_at(at->stack->frames, 0)),
        .bci = frame->bci,
        .local = held->role == HELD_LOCAL ? held->index : -1,
    };
    if (root.kind == ROOT_LOCK) // the thread may list its lock records too
        root_claim(at->visit, &root);
    else
        root_emit(at->visit, &root);
}

static void code_oop_emit(const CodeBlob *blob, Address slot, Address object, void *data) {
    const StackVisit *at = data;
    bool runs = g_hash_table_contains(at->running, GSIZE_TO_POINTER(blob->span.start));
    Root root = {ROOT_CODE,
                 .weak = !runs,
                 .object = object,
                 .slot = slot,
                 .holder = blob->span.start,
                 .method = blob->method,
                 OUTSIDE_FRAMES};
    root_emit(at->visit, &root);
}

static bool code_roots_visit(StackVisit *at, GError **error) {
    g_autoptr(CodeCache) cache = code_cache_new(at->visit->vm, error);
    if (!cache)
        return false;
    g_autoptr(GPtrArray) blobs = code_blobs(cache);
    for (guint i = 0; i < blobs->len; i++)
        code_visit_oops(cache, blobs->pdata[i], code_oop_emit, at);
    return code_cache_unchanged(cache) || fail(error, ERROR_TORN, "compiled code keeps being freed");
}

bool stack_roots_visit(RootVisit *visit, GError **error) {
    g_autoptr(Stacks) stacks = stacks_new(visit->vm, error);
    const GPtrArray *threads = stacks ? stacks_capture(stacks, &(StackRequest){0}, error) : NULL;
    if (!threads)
        return false;
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(HandleTable));
    StackVisit at = {visit, .running = running};
    for (guint i = 0; i < threads->len; i++) {
        at.stack = threads->pdata[i];
        hotspot_stack_visit_references(stacks, at.stack, frame_reference_emit, &at);
        if (handle_ops(visit->vm)->list_stack)
            handle_ops(visit->vm)->list_stack(visit->vm, at.stack, tables);
        for (guint k = 0; k < at.stack->frames->len; k++) {
            const CodeBlob *blob = g_array_index(at.stack->frames, Frame, k).blob;
            if (blob)
                g_hash_table_add(running, GSIZE_TO_POINTER(blob->span.start));
        }
    }
    tables_roots_visit(visit, tables, false);
    return stacks_check(stacks, error) && (!root_wanted(visit, 1 << ROOT_CODE) || code_roots_visit(&at, error));
}

bool hotspot_root_method(Vm *vm, const Root *root, JavaMethod *java, int *line) {
    Method method;
    if (!method_probe(vm, root->method, &method))
        return false;
    *java = java_method_of(&method, NULL);
    if (line)
        *line = root->bci < 0 ? -1 : method_line_at(vm, &method, root->bci);
    return true;
}

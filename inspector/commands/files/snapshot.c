#include "export/snapshot/snapshot.h"

#include "attach/freeze.h"
#include "base/text.h"
#include "commands/files/writing.h"
#include "gc/layout.h"
#include "target/files/snapshot_format.h"

static const Column columns[] = {
    {.key = "file"}, {"bytes", COLUMN_BYTES}, {"heap_bytes", COLUMN_BYTES}, {.key = "format"}, {0}};

static uint64_t heap_bytes(Vm *vm) {
    reader_refresh(vm->reader);
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    reader_check(vm->reader, NULL);
    vm->instant.holds_oops = false;
    return layout ? heap_layout_used(layout, ALL_SPACES) : 0;
}

static void snapshot_estimate(Call *call, Cost *cost) {
    enum { REST_OF_A_JVM = 64 << 20, LIBRARIES = 12 << 20 };
    Vm *vm = call->vm;
    FreezeCost copy = vm->target->running ? freeze_estimate(vm) : (FreezeCost){0};
    cost->disk_bytes = copy.bytes ? copy.bytes + copy.file_bytes + LIBRARIES : heap_bytes(vm) + REST_OF_A_JVM;
}

static bool instant_write(Call *call, GError **error) {
    PrivateFile *file = call->data;
    Vm *vm = call->vm;
    g_auto(MemoryUse) use = {0};
    memory_use_read(vm, &use);
    uint64_t heap = heap_bytes(vm);
    if (!snapshot_write(vm->target, &use, file_command_owns_copy(call), file, vm->progress, error))
        return false;
    Result *result = call->result;
    g_autofree char *size = text_size(file->size);
    g_autofree char *heap_size = text_size(heap);
    result_add(result, cell_text(result, file->path), cell_integer((int64_t)file->size), cell_integer((int64_t)heap),
               cell_integer(SNAPSHOT_VERSION));
    result->prose_only = true;
    result_heading(result, "Wrote %s to %s, of which %s are the heap, with every secret that it holds.", size,
                   g_str_equal(file->path, "-") ? "standard output" : file->path, heap_size);
    return true;
}

static bool snapshot_run(Call *call, GError **error) {
    return file_command_run(call, heap_bytes, instant_write, error);
}

const Command snapshot_command = {
    .name = "snapshot",
    .arguments = "FILE",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Save one instant, to open later on any machine; - is standard output",
    .example = "snapshot 4711 shop.snap",
    .options = (const Option[]){{"force", OPTION_FLAG, .help = "Replace FILE if it exists"}, {0}},
    .columns = columns,
    .needs_of = file_command_needs,
    .writes_file = true,
    .run = snapshot_run,
    .estimate = snapshot_estimate,
};

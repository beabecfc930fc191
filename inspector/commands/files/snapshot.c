#include "export/snapshot/snapshot.h"

#include "attach/freeze.h"
#include "attach/open.h"
#include "base/text.h"
#include "commands/files/writing.h"
#include "model/heap_layout.h"
#include "model/loader.h"
#include "model/threads.h"
#include "target/files/core.h"
#include "target/files/snapshot_format.h"

static const Column columns[] = {
    {.key = "file"}, {"bytes", COLUMN_BYTES}, {"heap_bytes", COLUMN_BYTES}, {.key = "format"}, {0}};

static uint64_t heap_bytes(Vm *vm) {
    reader_refresh(vm->reader);
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    reader_check(vm->reader, NULL);
    return layout ? heap_layout_used(layout, ALL_SPACES) : 0;
}

static void snapshot_estimate(Call *call, Cost *cost) {
    enum { REST_OF_A_JVM = 64 << 20, SYMBOL_TABLES = 6 << 20 };
    Vm *vm = call->vm;
    FreezeCost copy = vm->target->running ? freeze_estimate(vm) : (FreezeCost){0};
    cost->disk_bytes = copy.bytes ? copy.bytes + copy.file_bytes + SYMBOL_TABLES : heap_bytes(vm) + REST_OF_A_JVM;
}

// What every command starts from.
typedef struct {
    guint classes, threads, regions;
} Basics;

static bool basics_count(Vm *vm, void *data, GError **error G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) klasses = klasses_loaded(vm);
    g_autoptr(GArray) threads = threads_list(vm);
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    *(Basics *)data = (Basics){klasses->len, threads->len, layout ? layout->regions->len : 0};
    return true;
}

// Takes the target, which is NULL if it could not be opened.
static bool snapshot_check(Target *taken, Basics expected, Progress *progress, GError **error) {
    g_autoptr(Target) target = taken;
    g_autoptr(Vm) vm = target ? target_attach(target, progress, error) : NULL;
    Basics found;
    if (!vm || !instant_read(vm, &(InstantRead){.read = basics_count, .data = &found}, error))
        return false;
    return (found.classes >= expected.classes && found.threads >= expected.threads &&
            found.regions >= expected.regions) ||
           fail(error, ERROR_FAILED, "it shows %u of %u classes, %u of %u threads and %u of %u heap regions",
                found.classes, expected.classes, found.threads, expected.threads, found.regions, expected.regions);
}

// A stream cannot be read back, so what goes into it is checked beforehand, while the copy is whole.
static bool checked_write(Call *call, PrivateFile *file, GError **flaw, GError **error) {
    Vm *vm = call->vm;
    g_auto(MemoryUse) use = {0};
    g_auto(Contents) contents = {0};
    memory_use_read(vm, &use);
    Basics basics;
    basics_count(vm, &basics, NULL);
    reader_check(vm->reader, NULL); // a snapshot of a damaged VM is still worth having
    contents_gather(vm->target, &use, &contents);
    if (file->is_stream)
        snapshot_check(contents_preview(vm->target, &contents), basics, vm->progress, flaw);
    if (!snapshot_write(vm->target, &use, &contents, file_command_owns_copy(call), file, vm->progress, error))
        return false;
    if (!file->is_stream) {
        g_autofree char *path = private_file_present_path(file);
        snapshot_check(core_open_as(path, file->path, flaw), basics, vm->progress, flaw);
    }
    return progress_check(vm->progress, error);
}

static bool instant_write(Call *call, GError **error) {
    PrivateFile *file = call->data;
    uint64_t heap = heap_bytes(call->vm);
    g_autoptr(GError) flaw = NULL;
    if (!checked_write(call, file, &flaw, error))
        return false;
    Document *result = call->result;
    document_add(result, cell_text(result, file->path), cell_integer((int64_t)file->size), cell_integer((int64_t)heap),
                 cell_integer(SNAPSHOT_VERSION));
    result->hides_table = true;
    document_text(result, "Wrote %s to %s, of which %s are the heap, with every secret that it holds.",
                  text_size(file->size).text, g_str_equal(file->path, "-") ? "standard output" : file->path,
                  text_size(heap).text);
    // It is kept all the same, since it may be all that is left of the process.
    if (flaw) {
        document_damage(result, flaw->message);
        document_note(result, "Not all of the snapshot can be read back: %s.", flaw->message);
    }
    return true;
}

static bool snapshot_run(Call *call, GError **error) {
    return file_command_run(call, heap_bytes, instant_write, error);
}

const Command snapshot_command = {
    .name = "snapshot",
    .arguments = "FILE",
    .summary = "Save a snapshot of the JVM, to open later on any machine; - is standard output",
    .example = "snapshot 4711 shop.snap",
    .options = (const Option[]){{"force", OPTION_FLAG, .help = "Replace FILE if it exists"}, {0}},
    .columns = columns,
    .needs_of = file_command_needs,
    .writes_file = true,
    .run = snapshot_run,
    .estimate = snapshot_estimate,
};

#include "commands/files/read_back.h"

#include "attach/open.h"
#include "model/heap_layout.h"
#include "model/loader.h"
#include "model/threads.h"
#include "target/files/core.h"

// `data` comes with a count of classes that is not 0 if they are wanted.
static bool basics_read(Vm *vm, void *data, GError **error G_GNUC_UNUSED) {
    Basics *basics = data;
    g_autoptr(GPtrArray) klasses = basics->classes ? klasses_loaded(vm) : NULL;
    g_autoptr(GArray) threads = threads_list(vm);
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    *basics = (Basics){klasses ? klasses->len : 0, threads->len, layout ? layout->regions->len : 0};
    return true;
}

Basics basics_count(Vm *vm) {
    Basics basics = {.classes = 1};
    basics_read(vm, &basics, NULL);
    reader_check(vm->reader, NULL);
    return basics;
}

// Takes the target, which is NULL if it could not be opened.
static void target_check(Target *taken, Basics expected, Progress *progress, GError **flaw) {
    g_autoptr(Target) target = taken;
    g_autoptr(Vm) vm = target ? target_attach(target, progress, flaw) : NULL;
    Basics found = expected;
    if (vm && instant_read(vm, &(InstantRead){.read = basics_read, .data = &found}, flaw) &&
        (found.classes < expected.classes || found.threads < expected.threads || found.regions < expected.regions))
        g_set_error(flaw, OOPSCOPE_ERROR, ERROR_FAILED,
                    "it shows %u of %u classes, %u of %u threads and %u of %u heap regions", found.classes,
                    expected.classes, found.threads, expected.threads, found.regions, expected.regions);
}

void contents_check(Target *instant, const Contents *contents, Basics expected, Progress *progress, GError **flaw) {
    target_check(contents_preview(instant, contents), expected, progress, flaw);
}

void file_check(const PrivateFile *file, Basics expected, Progress *progress, GError **flaw) {
    g_autofree char *path = private_file_present_path(file);
    target_check(core_open_as(path, file->path, flaw), expected, progress, flaw);
}

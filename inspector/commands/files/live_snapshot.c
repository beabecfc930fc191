#include "commands/files/live_snapshot.h"

#include "attach/capturing.h"
#include "commands/files/read_back.h"
#include "export/snapshot/snapshot.h"
#include "model/klass.h"
#include "target/copy/copy.h"
#include "target/copy/spans.h"

// Makes the freeze's copy cover the memory that its plan selects, and fills the zeroed contents from it.
static void contents_outline(Freeze *freeze, const GArray *unreadable, Contents *contents) {
    copy_outline(freeze->copy, &freeze->plan, &freeze->use, unreadable);
    contents_gather(freeze->copy, &freeze->use, contents);
}

static Basics basics_count_afresh(Vm *vm, GcStamp *stamp) {
    vm->backend->read_stamp(vm, stamp);
    reader_refresh(vm->reader);
    klass_cache_clear(vm->klasses);
    return basics_count(vm);
}

// The snapshot is never held whole in memory, so the selection of memory is checked on the running process. A flaw
// counts only if every try shows it, while the process loads no class, starts no thread and does not collect.
static bool selection_check(Capturing *capturing, Basics *basics, GError **flaw, GError **error) {
    enum { TRIES = 3 };
    Freeze *freeze = capturing->freeze;
    Vm *vm = freeze->vm;
    for (int tries = 1; tries == 1 || (*flaw && tries <= TRIES); tries++) {
        g_clear_error(flaw);
        GcStamp before = {0};
        GcStamp after = {0};
        *basics = basics_count_afresh(vm, &before);
        if (!freeze_plan_running(freeze, error))
            return false;
        g_auto(Contents) contents = {0};
        contents_outline(freeze, capturing->unreadable, &contents);
        contents_check(freeze->copy, &contents, *basics, vm->progress, flaw);
        Basics later = *flaw ? basics_count_afresh(vm, &after) : *basics;
        if (memcmp(basics, &later, sizeof later) != 0 || before.in_pause || after.in_pause ||
            before.collections != after.collections || !stamps_share_classes(&before, &after))
            g_clear_error(flaw);
    }
    klass_cache_clear(vm->klasses);
    return true;
}

// The unchanged pages of libraries are read from their files, which spares the process faulting them in.
static bool files_write(Capturing *capturing, Contents *contents, GError **error) {
    Freeze *freeze = capturing->freeze;
    g_autoptr(GArray) spans = g_array_copy(contents->other);
    g_autoptr(GArray) unreadable = spans_new();
    spans_subtract(spans, freeze->plan.changing);
    CapturePass pass = {freeze->copy, spans, .dense = spans, .unreadable = unreadable};
    bool written = capture_pass(capturing->capture, &pass, error);
    spans_subtract(contents->other, unreadable);
    return written;
}

// The opening part is all that a snapshot has if it is cut off.
static bool opening_write(Capturing *capturing, GError **error) {
    Freeze *freeze = capturing->freeze;
    g_auto(Contents) contents = {0};
    contents_outline(freeze, capturing->unreadable, &contents);
    contents_drop_parts(&contents);
    g_autoptr(GString) front = snapshot_front(freeze->copy, &freeze->use, &contents);
    return journal_open(&capturing->journal, front, error) && files_write(capturing, &contents, error);
}

// The process may have mapped other files by the time of the stop.
static bool closing_write(Capturing *capturing, GError **error) {
    Freeze *freeze = capturing->freeze;
    g_auto(Contents) contents = {0};
    contents_outline(freeze, capturing->unreadable, &contents);
    if (!files_write(capturing, &contents, error))
        return false;
    g_clear_pointer(&capturing->capture, capture_free);
    g_autoptr(GString) front = snapshot_front(freeze->copy, &freeze->use, &contents);
    return journal_close(&capturing->journal, front, error);
}

// A journal opens without its closing record, and may be all that is left of a process that has exited.
static bool exit_tolerate(const Capturing *capturing, GError **failure, GError **flaw, GError **error) {
    Target *target = capturing->freeze->vm->target;
    bool is_own = (*failure)->domain == OOPSCOPE_ERROR && !error_is(*failure, ERROR_CANCELLED); // not a failed write
    if (!capturing->has_written_heap || !is_own ||
        (!error_is(*failure, ERROR_GONE) && target_check_alive(target, NULL)))
        return fail_with(error, failure);
    g_clear_error(flaw);
    g_set_error(flaw, OOPSCOPE_ERROR, ERROR_GONE,
                "%s exited during the capture, so the file holds only what was read while it ran", target->name);
    return true;
}

bool live_snapshot_write(Vm *vm, const FreezeOptions *options, bool zstd, PrivateFile *file, SnapshotSummary *summary,
                         GError **error) {
    g_auto(Freeze) freeze = {0};
    g_auto(Capturing) capturing = {0};
    Basics basics;
    if (!instant_settle(vm, error) || !freeze_init(&freeze, vm, options, error) || !freeze_begin(&freeze, error) ||
        !capturing_init(&capturing, &freeze, file, zstd, error) ||
        !selection_check(&capturing, &basics, &summary->flaw, error) || !opening_write(&capturing, error))
        return false;
    summary->heap_bytes = freeze.use.heap_used;
    g_autoptr(GError) failure = NULL;
    if (capturing_run(&capturing, &failure) && closing_write(&capturing, &failure))
        summary->heap_bytes = freeze.use.heap_used;
    else if (!exit_tolerate(&capturing, &failure, &summary->flaw, error))
        return false;
    summary->buffer_bytes = capturing.kept_bytes;
    summary->passes = capturing.passes;
    Basics expected = {.threads = MIN(basics.threads, 1), .regions = freeze.use.heap_regions};
    if (!file->is_stream && !zstd && !summary->flaw)
        file_check(file, expected, vm->progress, &summary->flaw);
    return progress_check(vm->progress, error);
}

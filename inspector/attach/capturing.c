#include "attach/capturing.h"

#include "base/budget.h"
#include "base/bulk.h"
#include "base/text.h"
#include "target/copy/copy.h"
#include "target/copy/spans.h"

enum {
    LEAST_BUFFER_BYTES = 2 << 20,
    // Neither another pass nor a wait is worth its time to save less than this.
    SMALL_BYTES = 4 << 20,
    MOST_PASSES = 6,
    CATCH_UPS = 3,
    STOPS = 3,
    DISK_BYTES_PER_MS = 200 * 1000,
    PATIENCE_US = 10 * G_USEC_PER_SEC, // for a young collection
};

// Whatever the limit, oopscope takes this much without asking, as it does for its other small buffers.
static uint64_t memory_left(void) {
    enum { UNCHECKED_BYTES = 8 << 20 };
    return MAX(budget_left(), UNCHECKED_BYTES);
}

uint64_t capturing_memory_bytes(const Freeze *freeze, bool zstd) {
    return capture_memory_bytes(spans_bytes(freeze->plan.changing), zstd) + LEAST_BUFFER_BYTES;
}

static GcStamp stamp_now(Vm *vm) {
    GcStamp stamp = {0};
    vm->backend->read_stamp(vm, &stamp);
    return stamp;
}

// What was allocated between the earlier level and the first collection is not known.
static uint64_t allocated_between(const EdenLevel *earlier, const EdenLevel *later) {
    uint32_t collections = later->collections - earlier->collections;
    return collections ? later->used + (collections - 1) * later->capacity
                       : later->used - MIN(earlier->used, later->used);
}

// Adds eden's regions to `spans`, unless that is NULL. A collection that is under way leaves the level as it was.
static void eden_survey(Capturing *capturing, GArray *spans) {
    Vm *vm = capturing->freeze->vm;
    reader_refresh(vm->reader);
    GcStamp stamp = stamp_now(vm);
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    if (!reader_check(vm->reader, NULL) || !layout || layout->collector->needs_tracing)
        return;
    EdenLevel level = {g_get_monotonic_time(), stamp.collections, heap_layout_used(layout, 1 << SPACE_EDEN),
                       layout->capacity[SPACE_EDEN]};
    if (!stamp.in_pause) {
        capturing->allocated_bytes += capturing->first_survey_us ? allocated_between(&capturing->latest, &level) : 0;
        capturing->first_survey_us = capturing->first_survey_us ?: level.time_us;
        capturing->latest = level;
    }
    for (guint i = 0; spans && i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (region->space == SPACE_EDEN)
            spans_add(spans, (Span){region->bottom, region->end});
    }
}

static double allocated_bytes_per_us(const Capturing *capturing) {
    return (double)capturing->allocated_bytes / (double)MAX(capturing->latest.time_us - capturing->first_survey_us, 1);
}

// How long it takes until eden holds so many bytes.
static double eden_fill_us(const Capturing *capturing, uint64_t bytes) {
    return (double)(bytes - MIN(capturing->latest.used, bytes)) / MAX(allocated_bytes_per_us(capturing), 1e-9);
}

// True if eden is not worth writing: much is added to it during each pass, and a collection will soon empty it.
static bool eden_is_busy(const Capturing *capturing) {
    return !capturing->freeze->stands_still && !capturing->has_waited_in_vain && capturing->latest.capacity > 0 &&
           allocated_bytes_per_us(capturing) * (double)capturing->pass_us > SMALL_BYTES &&
           eden_fill_us(capturing, capturing->latest.capacity) < PATIENCE_US;
}

bool capturing_init(Capturing *capturing, Freeze *freeze, PrivateFile *file, bool zstd, GError **error) {
    *capturing = (Capturing){freeze, .unreadable = spans_new()};
    journal_init(&capturing->journal, file, zstd, spans_bytes(freeze->plan.changing));
    capturing->capture = capture_new(&capturing->journal, freeze->vm->progress);
    eden_survey(capturing, NULL);
    uint64_t needed = capturing_memory_bytes(freeze, zstd);
    uint64_t left = memory_left();
    return needed <= left || fail(error, ERROR_NO_MEMORY,
                                  "capturing %s needs %s of memory, and only %s can be taken without endangering other "
                                  "processes; run oopscope outside its container",
                                  freeze->vm->target->name, text_size(needed).text, text_size(left).text);
}

void capturing_clear(Capturing *capturing) {
    g_clear_pointer(&capturing->capture, capture_free);
    g_clear_pointer(&capturing->unreadable, g_array_unref);
    journal_clear(&capturing->journal);
}

typedef struct {
    Vm *vm;
    uint32_t collections;
} Watch;

static bool collection_has_begun(void *data) {
    const Watch *watch = data;
    return stamp_now(watch->vm).collections != watch->collections;
}

static bool spans_write(Capturing *capturing, const GArray *spans, Watch *watch, GError **error) {
    Freeze *freeze = capturing->freeze;
    CapturePass pass = {freeze->vm->target, spans, freeze->use.heap, watch ? collection_has_begun : NULL,
                        .data = watch};
    bool done = (watch && collection_has_begun(watch)) || capture_pass(capturing->capture, &pass, error);
    capturing->changed_bytes += pass.changed_bytes;
    g_autoptr(GArray) native = g_array_copy((GArray *)spans);
    spans_subtract(native, freeze->use.heap);
    capturing->has_written_heap |= pass.changed_bytes > 0 && spans_bytes(native) < spans_bytes(spans);
    return done;
}

// The heap comes last, and its short spans first: a cut then spares the archived objects at the top of the heap, among
// which are the loaders and many mirrors.
static bool plan_write(Capturing *capturing, const GArray *spans, Watch *watch, GError **error) {
    const GArray *heap = capturing->freeze->use.heap;
    g_autoptr(GArray) rest = g_array_copy((GArray *)spans);
    for (uint64_t longest = 0; rest->len > 0; longest = MAX(2 * longest, SMALL_BYTES)) {
        g_autoptr(GArray) longer = spans_new();
        ARRAY_FOREACH (const Span, span, heap)
            if (span->end - span->start > longest)
                spans_add(longer, *span);
        g_autoptr(GArray) now = g_array_copy(rest);
        spans_subtract(now, longer);
        spans_subtract(rest, now);
        if (!spans_write(capturing, now, watch, error))
            return false;
    }
    return true;
}

// One pass over all but eden. Unless eden is busy, that follows, with whatever else has come into use meanwhile.
static bool pass_run(Capturing *capturing, Watch *watch, GError **error) {
    Freeze *freeze = capturing->freeze;
    int64_t start_us = g_get_monotonic_time();
    progress_begin(freeze->vm->progress, capturing->passes++ ? "writing what has changed" : "writing the memory", 0);
    capturing->changed_bytes = 0;
    if (!freeze_plan_running(freeze, error))
        return false;
    g_autoptr(GArray) eden = spans_new();
    eden_survey(capturing, eden);
    g_autoptr(GArray) written = g_array_copy(freeze->plan.changing);
    spans_subtract(written, eden);
    if (!plan_write(capturing, written, watch, error))
        return false;
    if (watch && collection_has_begun(watch))
        return true;
    capturing->pass_us = g_get_monotonic_time() - start_us;
    eden_survey(capturing, NULL);
    uint64_t changed_before = capturing->changed_bytes;
    for (int round = 0; round < CATCH_UPS && !watch && !eden_is_busy(capturing); round++) {
        if (!freeze_plan_running(freeze, error))
            return false;
        g_autoptr(GArray) added = g_array_copy(freeze->plan.changing);
        spans_subtract(added, written);
        capturing->changed_bytes = changed_before; // only the last round tells what the next will find
        if (!spans_write(capturing, added, NULL, error))
            return false;
        spans_add_all(written, added);
        if (spans_bytes(added) <= SMALL_BYTES)
            break;
    }
    return true;
}

// A pass that has less to write is shorter, so that less changes during it. A concurrent cycle changes references all
// over the heap, but it ends.
static bool passes_converge(Capturing *capturing, GError **error) {
    const Freeze *freeze = capturing->freeze;
    for (uint64_t passes = 1, before = UINT64_MAX;; passes++, before = capturing->changed_bytes) {
        if (!pass_run(capturing, NULL, error))
            return false;
        if (freeze->stands_still) {
            capturing->changed_bytes = 0;
            return true;
        }
        uint64_t changed = capturing->changed_bytes;
        bool is_in_cycle = heap_moves_concurrently(freeze->vm) && changed > spans_bytes(freeze->plan.changing) / 16;
        if (changed <= SMALL_BYTES || (changed > before / 4 * 3 && !is_in_cycle) || passes == MOST_PASSES)
            return true;
    }
}

// Waits for the end of the pause. False if eden is not small then: the pause was not a young collection's, or a slow
// write has kept us from seeing it in time. After a full collection there is nothing better to wait for.
static bool collection_has_helped(Capturing *capturing, uint32_t full_collections, int64_t deadline_us) {
    enum { POLL_US = 100, SMALL_EDEN_BYTES = 16 << 20 };
    Vm *vm = capturing->freeze->vm;
    for (GcStamp stamp; (stamp = stamp_now(vm)).full_collections == full_collections; g_usleep(POLL_US)) {
        if (g_get_monotonic_time() > deadline_us || progress_is_cancelled(vm->progress))
            break;
        if (stamp.in_pause)
            continue;
        eden_survey(capturing, NULL);
        return capturing->latest.used <= MAX(SMALL_EDEN_BYTES, capturing->latest.capacity / 16);
    }
    return true;
}

// Returns at the end of a young collection that closely follows a pass. If none comes, it writes eden after all. It
// rests until eden is nearly full, since each pass adds to the file.
static bool collection_await(Capturing *capturing, GError **error) {
    enum { LEAD_US = 30 * 1000, LONGEST_REST_US = 20 * 1000, POLL_US = 200 };
    Vm *vm = capturing->freeze->vm;
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US + 2 * capturing->pass_us;
    int64_t passed_us = g_get_monotonic_time();
    uint64_t trigger = UINT64_MAX; // the least that eden has held when a collection came early
    GcStamp at_first = stamp_now(vm);
    Watch watch = {vm, at_first.collections};
    for (unsigned passes = 0; g_get_monotonic_time() < deadline_us;) {
        if (!progress_check(vm->progress, error) || !target_check_alive(vm->target, error))
            return false;
        int64_t lead_us = LEAD_US + capturing->pass_us * 3 / 2;
        if (collection_has_begun(&watch)) {
            bool is_fresh = g_get_monotonic_time() - passed_us < lead_us || passes == MOST_PASSES;
            uint64_t used_before = capturing->latest.used;
            watch.collections = stamp_now(vm).collections;
            bool has_helped = collection_has_helped(capturing, at_first.full_collections, deadline_us);
            if (stamp_now(vm).full_collections != at_first.full_collections) // it may have moved everything
                return pass_run(capturing, NULL, error);
            if (has_helped && is_fresh)
                return true;
            trigger = has_helped ? MIN(trigger, used_before) : trigger;
        }
        progress_begin(vm->progress, "waiting for a young collection", 0);
        if (passes == MOST_PASSES) {
            g_usleep(POLL_US);
            continue;
        }
        eden_survey(capturing, NULL);
        double rest_us = eden_fill_us(capturing, MIN(capturing->latest.capacity, trigger)) - (double)lead_us;
        if (rest_us > 0) {
            g_usleep((gulong)MIN(rest_us, LONGEST_REST_US));
            continue;
        }
        bool is_stale = g_get_monotonic_time() - passed_us >= lead_us;
        if (!pass_run(capturing, is_stale ? NULL : &watch, error))
            return false;
        // A collection during a pass that could not be interrupted has been over for too long.
        if (is_stale)
            watch.collections = stamp_now(vm).collections;
        passed_us = g_get_monotonic_time();
        passes++;
    }
    capturing->has_waited_in_vain = true;
    return passes_converge(capturing, error);
}

// The search is left out where it would add much to the pause, unless a thread is inside the VM.
static bool instant_is_sound(Freeze *freeze, bool is_inside_vm) {
    enum { ALWAYS_SEARCHED_BYTES = 32 << 20 };
    g_autoptr(HeapLayout) layout = heap_layout_read(freeze->vm, NULL);
    SpaceSet spaces = newest_spaces(layout);
    uint64_t affordable = MAX(spans_bytes(freeze->plan.changing) / 16, ALWAYS_SEARCHED_BYTES);
    if (!spaces || (!is_inside_vm && heap_layout_used(layout, spaces & ~(1U << SPACE_HUMONGOUS)) > affordable))
        return true;
    return newest_objects_walk(freeze->vm, NULL, NULL);
}

typedef struct {
    Capturing *capturing;
    bool fits;
} Taking;

static bool changes_take(Freeze *freeze, void *data, GError **error) {
    Taking *taking = data;
    Capturing *capturing = taking->capturing;
    CapturePass pass = {freeze->vm->target, freeze->plan.changing, freeze->use.heap,
                        .unreadable = g_array_set_size(capturing->unreadable, 0)};
    taking->fits = capture_take(capturing->capture, &pass);
    capturing->kept_bytes = pass.changed_bytes;
    copy_take_threads(freeze->copy);
    return copy_plan_check_unreadable(pass.source, &freeze->plan, pass.unreadable, error);
}

// The writers need memory again afterwards, and the passes that remain add hashes.
static uint64_t buffer_limit(const Capturing *capturing) {
    uint64_t left = memory_left();
    uint64_t most = left - MIN(capture_memory_bytes(0, capturing->journal.zstd), left / 2) - left / 8;
    return MIN(most, capturing->freeze->options.buffer_bytes ?: UINT64_MAX);
}

// About as much will have changed as did during the last pass. A young collection adds its survivors, and the old
// objects that refer to them. Returns the most that the buffer holds.
static uint64_t buffer_reserve(const Capturing *capturing) {
    enum { LARGEST_GROWTH = 1 << 30 };
    uint64_t all = spans_bytes(capturing->freeze->plan.changing);
    uint64_t expected = MAX(capturing->changed_bytes, capturing->kept_bytes) + LEAST_BUFFER_BYTES;
    if (eden_is_busy(capturing))
        expected += all / 32;
    return capture_reserve(capturing->capture, expected,
                           MIN(buffer_limit(capturing), all + capturing->latest.capacity + LARGEST_GROWTH));
}

// Serial's full collection keeps marks and forwarding pointers in the objects' headers (SerialFullGC, serialFullGC.cpp;
// GenMarkSweep before JDK 23). What a pass reads during one must all be written again.
static bool collection_rewrites_headers(Vm *vm) {
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    return reader_check(vm->reader, NULL) && layout && g_str_equal(layout->collector->name, "Serial");
}

// The watch misses a spiral if its first look falls near a gap, but then another full collection has begun since.
static bool passes_are_futile(const Capturing *capturing) {
    Vm *vm = capturing->freeze->vm;
    if (vm->instant.watch.back_to_back)
        return capturing->kept_bytes > 0 || collection_rewrites_headers(vm);
    return stamp_now(vm).full_collections != vm->instant.stamp.full_collections && collection_rewrites_headers(vm);
}

// The parts' stops read the heap once, and the last stop reads it again.
static bool parts_are_affordable(const Capturing *capturing) {
    const Freeze *freeze = capturing->freeze;
    uint64_t stops = spans_bytes(freeze->plan.changing) / buffer_limit(capturing) + 2;
    return 2 * freeze->estimate_ms + (double)stops * instant_stop_cost_ms(freeze->vm) <= freeze_pause_left_ms(freeze);
}

typedef struct {
    Capturing *capturing;
    GArray *spans; // no more than the buffer holds
} Part;

static bool part_take(Vm *vm, void *data, GError **error G_GNUC_UNUSED) {
    const Part *part = data;
    capture_take(part->capturing->capture, &(CapturePass){vm->target, part->spans, .dense = part->spans});
    return true;
}

// Where collections run back to back, the heap is at rest only between two. So it is read there, one buffer to a stop.
// What would fill no more than half the buffer is left to the last stop.
static bool parts_write(Capturing *capturing, GError **error) {
    Freeze *freeze = capturing->freeze;
    if (!freeze_plan_running(freeze, error))
        return false;
    g_autoptr(GArray) native = g_array_copy(freeze->plan.changing);
    g_autoptr(GArray) rest = g_array_copy(native);
    spans_subtract(native, freeze->use.heap);
    spans_subtract(rest, native);
    capturing->passes++;
    progress_begin(freeze->vm->progress, "writing the memory", 0);
    if (!spans_write(capturing, native, NULL, error))
        return false;
    for (uint64_t most; spans_bytes(rest) > (most = buffer_limit(capturing)) / 2;) {
        most = MIN(most, spans_bytes(rest));
        uint64_t left = capture_reserve(capturing->capture, most, most) / PAGE_BYTES * PAGE_BYTES;
        if (left == 0)
            break;
        g_autoptr(GArray) spans = spans_new();
        for (guint i = 0; i < rest->len && left > 0; i++) {
            Span span = g_array_index(rest, Span, i);
            span.end = MIN(span.end, span.start + left);
            left -= span.end - span.start;
            spans_add(spans, span);
        }
        spans_subtract(rest, spans);
        InstantRead take = {READ_STOPPED, (unsigned)freeze_pause_left_ms(freeze), part_take,
                            .data = &(Part){capturing, spans}};
        if (!instant_read(freeze->vm, &take, error))
            return false;
        progress_begin(freeze->vm->progress, "writing the memory", 0);
        if (!capture_flush(capturing->capture, error))
            return false;
        capturing->has_written_heap = true;
    }
    capturing->changed_bytes = spans_bytes(rest);
    return true;
}

// Writes what it can before the stop, and sets the capacity of the buffer in memory.
static bool stop_prepare(Capturing *capturing, uint64_t *capacity, GError **error) {
    Freeze *freeze = capturing->freeze;
    bool in_parts = !freeze->stands_still && passes_are_futile(capturing) && parts_are_affordable(capturing);
    if (!(in_parts ? parts_write : passes_converge)(capturing, error))
        return false;
    int64_t before_us = g_get_monotonic_time();
    *capacity = buffer_reserve(capturing);
    if (in_parts)
        return true;
    // Faulting a large buffer in may take longer than a pass, and more changes meanwhile.
    if (capturing->changed_bytes > SMALL_BYTES && g_get_monotonic_time() - before_us > capturing->pass_us / 2 &&
        !pass_run(capturing, NULL, error))
        return false;
    return !eden_is_busy(capturing) || collection_await(capturing, error);
}

// The pause may have to wait for the disk if the buffer lies in the scratch folder.
static double spilled_pause_ms(const Capturing *capturing) {
    const Freeze *freeze = capturing->freeze;
    return freeze->estimate_ms + instant_stop_cost_ms(freeze->vm) + (double)capturing->kept_bytes / DISK_BYTES_PER_MS;
}

// More may have changed by the next stop, but not more than there is.
static uint64_t spilled_buffer_reserve(const Capturing *capturing, GError **error) {
    const Freeze *freeze = capturing->freeze;
    uint64_t all = spans_bytes(freeze->plan.changing) + capturing->latest.capacity + SMALL_BYTES;
    return capture_reserve_file(capturing->capture, MIN(4 * capturing->kept_bytes, all), freeze->options.scratch,
                                error);
}

static bool overflow_explain(const Capturing *capturing, uint64_t capacity, GError **error) {
    const Freeze *freeze = capturing->freeze;
    Vm *vm = freeze->vm;
    uint64_t needed = capturing->kept_bytes;
    g_autofree char *cause = g_strdup_printf(
        "%s changes its memory faster than it can be written out: the pause needs a buffer of %s, and has %s",
        vm->target->name, text_size(needed).text, text_size(capacity).text);
    if (freeze->options.scratch) {
        double paused_ms = freeze->options.max_pause_ms - freeze_pause_left_ms(freeze);
        vm->instant.wanted_pause_ms = paused_ms + spilled_pause_ms(capturing);
        return fail(error, ERROR_PAUSE_LIMIT,
                    "%s; a buffer in --scratch would stop it for about %.0f ms in all, which --max-pause %u forbids",
                    cause, vm->instant.wanted_pause_ms, freeze->options.max_pause_ms);
    }
    if (capacity == freeze->options.buffer_bytes / JOURNAL_BLOCK_BYTES * JOURNAL_BLOCK_BYTES)
        return fail(error, ERROR_FAILED, "%s; allow --buffer %" PRIu64 "m", cause, ((needed + needed / 4) >> 20) + 1);
    return fail(error, ERROR_NEEDS_SCRATCH, "%s; run this between kill -STOP %d and kill -CONT %d, or " SCRATCH_ADVICE,
                cause, vm->target->pid, vm->target->pid);
}

// Another stop may come at a quieter moment, as between two cycles of a concurrent collector.
bool capturing_run(Capturing *capturing, GError **error) {
    Freeze *freeze = capturing->freeze;
    bool spills = false;
    for (int stops = 1;; stops++) {
        uint64_t capacity = spills ? spilled_buffer_reserve(capturing, error) : 0;
        Taking taking = {capturing, false};
        if (!(spills ? capacity > 0 : stop_prepare(capturing, &capacity, error)) ||
            !freeze_stop(freeze, &(FreezeStop){instant_is_sound, changes_take, &taking}, error))
            return false;
        if (taking.fits)
            break;
        spills = freeze->options.scratch && spilled_pause_ms(capturing) <= freeze_pause_left_ms(freeze);
        if (!spills && (stops >= STOPS || !freeze_may_stop_again(freeze)))
            return overflow_explain(capturing, capacity, error);
        capture_reserve(capturing->capture, 0, 0);
    }
    progress_begin(freeze->vm->progress, "writing what has changed", 0);
    return capture_flush(capturing->capture, error);
}

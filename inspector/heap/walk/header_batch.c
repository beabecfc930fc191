#include "heap/walk/header_batch.h"

bool header_batch_offer(HeaderBatch *batch, const Target *target, const Window *window, Address address) {
    bool is_far = window->end ? window_is_far_from(window, address)
                              : window->task.space == SPACE_HUMONGOUS && !window->task.was_batched;
    if (!is_far || target->ops->view)
        return false;
    g_assert(batch->waiting_count < MAX_WAITING_TASKS);
    WalkTask *task = &batch->waiting[batch->waiting_count++];
    *task = window->task;
    task->span.start = address;
    task->was_batched = true;
    return true;
}

static size_t read_size(const WalkTask *task) {
    return MIN(task->read_end - task->span.start, SHORTEST_READ);
}

static void headers_read(HeaderBatch *batch, Target *target) {
    Slice slices[MAX_WAITING_TASKS] = {0};
    for (size_t i = 0; i < batch->waiting_count; i++) {
        batch->ready[i] = batch->waiting[i];
        slices[i] = (Slice){batch->ready[i].span.start, batch->bytes[i], read_size(&batch->ready[i])};
    }
    batch->read_failed = !target_read_slices(target, slices, batch->waiting_count);
    batch->ready_count = batch->waiting_count;
    batch->waiting_count = 0;
}

// After a failed read the window stays empty, so that each task finds out for itself whether it can be read.
bool header_batch_take(HeaderBatch *batch, Target *target, bool is_idle, Window *window) {
    if (batch->ready_count == 0 && batch->waiting_count >= (is_idle ? 1 : HEADERS_AT_ONCE))
        headers_read(batch, target);
    if (batch->ready_count == 0)
        return false;
    const WalkTask *task = &batch->ready[--batch->ready_count];
    *window = window_of(*task, window->buffer);
    if (!batch->read_failed)
        window_show(window, task->span.start, memcpy(window->buffer, batch->bytes[batch->ready_count], SHORTEST_READ),
                    read_size(task));
    return true;
}

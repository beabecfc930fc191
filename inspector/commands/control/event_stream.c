#include "commands/control/event_stream.h"

enum { POLL_US = 10 * 1000 };

bool event_stream_open(EventStream *stream, Call *call, GError **error) {
    const struct oopvm_segment *header = remote_header(call, error);
    if (!header)
        return false;
    Address ring = header->ring;
    stream->call = call;
    stream->ring =
        ring % WORD_BYTES ? NULL : (const void *)target_view(call->inspector->target, ring, sizeof *stream->ring);
    if (!stream->ring)
        return fail(error, ERROR_FAILED, "the segment of %s has no ring of events", call->inspector->target->name);
    stream->cursor = __atomic_load_n(&stream->ring->head, __ATOMIC_ACQUIRE);
    return true;
}

Cell event_time(Document *result, const struct oopvm_event *event) {
    return cell_decimal(result, (double)event->time_ns / 1e6, 3);
}

// Reads at most one turn of the ring, so that a runtime that posts faster than we read cannot keep us here.
static void batch_read(EventStream *stream, uint64_t *wanted) {
    struct oopvm_event event;
    for (unsigned i = 0; i < OOPVM_EVENT_CAPACITY && !stream->ended; i++) {
        uint64_t lost = 0;
        bool read = oopvm_ring_read(stream->ring, &stream->cursor, &lost, &event);
        if (lost) {
            document_alert(stream->call->result, "%" PRIu64 " events were lost: the runtime does not wait for a reader",
                           lost);
            stream->row_add(stream, NULL, lost);
        }
        if (!read)
            return;
        if (stream->row_add(stream, &event, 0) && --*wanted == 0)
            stream->ended = true;
    }
}

void event_stream_run(EventStream *stream) {
    Call *call = stream->call;
    const Request *request = call->request;
    Target *target = call->inspector->target;
    bool waits = request->emit && !request_has(request, "no-wait");
    bool whole = request_format_is(request, "json"); // one document, at the end
    uint64_t wanted = request_number(request, "count", 0) ?: UINT64_MAX;
    for (;; g_usleep(POLL_US)) {
        target_check_alive(target, NULL);
        bool last = !waits || target->exited || call->inspector->progress.cancelled;
        call->result->hides_table = true;
        batch_read(stream, &wanted);
        if (last || stream->ended)
            break;
        if (call->result->row_count > 0 && !whole) {
            g_autoptr(Document) batch = call->result;
            call->result = document_new(batch->command, batch->columns);
            document_end_packing(batch);
            if (!request->emit(batch, request->emit_data))
                break;
        }
    }
    // Cancelling is the normal end of a stream, and its last result must still be written.
    call->inspector->progress.cancelled &= !waits;
    document_fact(call->result, "cursor", cell_integer((int64_t)stream->cursor));
}

// Reads oopvm's ring of events into results, as they come.
#pragma once

#include "commands/control/remote.h"

#define STREAM_OPTIONS                                                     \
    {"count", OPTION_NUMBER, "N", .help = "End after N events"}, {         \
        "no-wait", OPTION_FLAG, .help = "Print the events so far, and end" \
    }

typedef struct EventStream EventStream;

struct EventStream {
    Call *call;
    const struct oopvm_ring *ring;
    uint64_t cursor; // the number of the next event
    bool ended;
    // Adds the row for an event, or returns false if it is not wanted. NULL stands for `lost` events that were
    // overwritten before they were read. It may set `ended`.
    bool (*row_add)(EventStream *stream, const struct oopvm_event *event, uint64_t lost);
    void *data;
};

// Starts at the next event to come.
bool event_stream_open(EventStream *stream, Call *call, GError **error);

// Runs until it has ended, --count is reached, the runtime exits or the user cancels. With --no-wait, or where no one
// takes results as they come, it reads only what is there. The fact "cursor" says where to go on.
void event_stream_run(EventStream *stream);

// The time of an event in milliseconds since the runtime started.
Cell event_time(Document *result, const struct oopvm_event *event);

// The input damages a VM's memory: oopvm's shared segment, or all that HotSpot has. It is also read as an event.
#include "commands/control/event_words.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static GArray *places;
    if (!places)
        places_add(places = g_array_new(FALSE, FALSE, sizeof(size_t)), 0, SIZE_MAX);
    patched_question(places, input, size);

    struct oopvm_event event = {0};
    memcpy(&event.gc, input, MIN(size, sizeof event - offsetof(struct oopvm_event, gc)));
    event.kind = size % (OOPVM_EVENT_STOP + 2);
    g_autoptr(Document) result = document_new("events", NULL);
    json_decref(event_line_add(result, &event, NULL));
    return 0;
}

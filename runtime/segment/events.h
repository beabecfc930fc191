// The ring of events that inspectors read.
#pragma once

#include "oopvm_segment.h"

enum { NO_THREAD = 0 };

// Stamps the event and puts it in the ring. Never waits for a reader.
void event_post(uint64_t thread_id, struct oopvm_event event);

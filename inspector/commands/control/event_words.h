// oopvm's events, for people and for scripts.
#pragma once

#include "commands/document/document.h"

#include <oopvm_segment.h>

// In the order of enum oopvm_event_kind, then NULL.
extern const char *const event_kind_names[];

// Adds a line with the event's time and one sentence, and returns the same facts as a JSON object. `sentence` is
// optional, and lives as long as the result.
json_t *event_line_add(Document *result, const struct oopvm_event *event, Cell *sentence);

// The parts of a followed object's event. The reason is why it was promoted or how it is locked, else NULL.
const char *follow_change_name(const struct oopvm_follow_event *follow);
const char *follow_space_name(const struct oopvm_follow_event *follow);
const char *follow_reason(const struct oopvm_follow_event *follow);

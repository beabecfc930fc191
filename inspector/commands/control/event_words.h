// oopvm's events, for people and for scripts.
#pragma once

#include "commands/document/document.h"

#include <oopvm_segment.h>

// In the order of enum oopvm_event_kind, then NULL.
extern const char *const event_kind_names[];

// Appends one sentence, and returns the same facts as a JSON object.
json_t *event_describe(const struct oopvm_event *event, GString *sentence);

// The parts of a followed object's event. The reason is why it was promoted or how it is locked, else NULL.
const char *follow_change_name(const struct oopvm_follow_event *follow);
const char *follow_space_name(const struct oopvm_follow_event *follow);
const char *follow_reason(const struct oopvm_follow_event *follow);

// Finds the step of a GC root path that people would blame for a leak, and names it.
#pragma once

#include "analysis/leaks/suspects.h"

// Appends what holds the suspect, as a phrase: "the static field Shop.CUSTOMERS".
void suspect_append_holder(Graph *graph, const Suspect *suspect, GString *out);

// Appends the object's summary, or for a Thread its class and name.
void node_append_label(Graph *graph, Node node, GString *out);

// What the commands for a live oopvm have in common.
#pragma once

#include "commands/inspector.h"
#include "target/segment.h"

// The live header; NULL, with an error that names the command, for any other target.
const struct oopvm_segment *remote_header(Call *call, GError **error);

// Sends a request on the target's lasting connection, and waits for the reply or for the user to cancel.
bool remote_ask(Call *call, struct oopvm_request request, struct oopvm_reply *reply, GError **error);

// The runtime's enums in words; "unknown" for a number that they do not have.
const char *gc_kind_name(uint32_t kind);
const char *gc_phase_name(uint32_t phase);
const char *stop_reason_name(uint32_t reason);

#define NAME_OF(number, ...) name_of(number, (const char *const[]){__VA_ARGS__, NULL})
const char *name_of(uint32_t number, const char *const *names);

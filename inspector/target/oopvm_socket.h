// A connection to an oopvm's control socket. Closing it ends every pause, breakpoint and follow that it holds.
#pragma once

#include "base/progress.h"

#include <oopvm_segment.h>
#include <sys/types.h>

typedef struct OopvmSocket OopvmSocket;

OopvmSocket *oopvm_socket_connect(pid_t pid, const struct oopvm_segment *header, GError **error);
void oopvm_socket_close(OopvmSocket *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OopvmSocket, oopvm_socket_close)

// False once the runtime has closed its end.
bool oopvm_socket_is_open(const OopvmSocket *connection);

// How long to wait for a reply.
typedef struct {
    unsigned limit_ms;        // 0 for no limit
    const Progress *progress; // optional: its cancellation ends the wait
} OopvmPatience;

// `reply` may be NULL. A refusal is ERROR_FAILED, a stale address ERROR_TORN, and the runtime's exit ERROR_GONE.
bool oopvm_socket_ask(OopvmSocket *connection, struct oopvm_request request, OopvmPatience patience,
                      struct oopvm_reply *reply, GError **error);

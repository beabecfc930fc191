// What the three parts of the control socket share, all under one lock:
//
//   control.c  a thread that accepts inspectors, reads their requests and sees them go. It never blocks on the program.
//   debug.c    who holds the program stopped and why, and the requests that only change that.
//   jobs.c     a thread that carries out, in order, the requests that need a safepoint.
#pragma once

#include "base/clock.h"
#include "control/control.h"

enum { MAX_CLIENTS = 64, MAX_OPEN_REQUESTS = 64 };

// One connection. After it has gone, a last job releases what it held, if anything, and frees the entry.
struct client {
    bool in_use, gone;
    bool has_state;  // it has a breakpoint, a step or a followed object, whose removal needs a safepoint
    bool is_put_off; // its next request is left in the socket while another inspector reads
    int socket;
    unsigned open_requests;
    uint64_t deadline_ns; // when it is dropped if it still holds its pause; 0 for never
};

extern pthread_mutex_t control_lock;

// Has the socket's thread call debug_answer_waits. Takes no lock.
void control_wake(void);

int jobs_start(void);
void jobs_stop(void);

// All the rest are called with control_lock held.

void control_reply(struct client *client, uint32_t tag, uint64_t value);
void control_refuse(struct client *client, uint32_t tag, enum oopvm_reply_status status, const char *message);

// A pause with a limit is a reader's, which counts on nothing moving. Other clients neither end it nor wait for it.
bool debug_has_reader_besides(const struct client *client);
// Whether the request would let the program, or a collection, run.
bool debug_would_move(const struct oopvm_request *request);
void debug_handle(struct client *client, const struct oopvm_request *request);
void debug_answer_waits(void);
// Ends the pause and the stepping of a client that has gone.
void debug_release(struct client *client);
// Resumes the program, for `client` to stop it again when the step is done.
void debug_run_step(struct client *client);

// A NULL request is the client's last job.
void jobs_add(struct client *client, const struct oopvm_request *request);
// NULL if that breakpoint is no longer set.
struct client *jobs_breakpoint_owner(uint32_t id);

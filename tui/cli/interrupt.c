#include "cli/interrupt.h"

#include <signal.h>
#include <stdio.h>

static const int signals[] = {SIGINT, SIGTERM};
static struct sigaction before[G_N_ELEMENTS(signals)];
static _Atomic(Progress *) watched;
static volatile sig_atomic_t caught;

static void signal_take(int number) {
    Progress *progress = watched;
    caught = number;
    if (progress)
        progress->cancelled = true;
}

// Without SA_RESTART, so that a read or a write that blocks is given up too.
void interrupts_catch(Progress *progress, bool resumable) {
    struct sigaction action = {.sa_handler = signal_take, .sa_flags = resumable ? 0 : SA_RESETHAND};
    watched = progress;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaction(signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN && (!resumable || signals[i] == SIGINT))
            sigaction(signals[i], &action, NULL);
    }
}

void interrupts_release(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    watched = NULL;
}

void interrupts_pass_on(void) {
    fflush(stdout);
    if (caught)
        raise(caught);
}

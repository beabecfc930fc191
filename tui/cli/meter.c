#include "cli/meter.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { SILENCE_US = 400 * 1000, STEP_US = 100 * 1000, BAR_COLUMNS = 20 };

static const char wipe[] = "\r\033[K";

struct Meter {
    const Progress *progress;
    GAsyncQueue *stop; // gets one item
    GThread *thread;
};

static void line_write(const Progress *progress, const char *activity, int64_t elapsed_us) {
    uint64_t total = progress->total;
    g_autoptr(GString) line = g_string_append(g_string_new(wipe), activity);
    if (total) {
        int percent = (int)(100 * MIN((double)progress->done / (double)total, 1));
        g_autofree char *bar = g_strnfill(percent * BAR_COLUMNS / 100, '#');
        g_string_append_printf(line, " [%-*s] %d%%", BAR_COLUMNS, bar, percent);
    }
    fprintf(stderr, "%s, %d s", line->str, (int)(elapsed_us / G_USEC_PER_SEC));
}

static void *meter_main(void *data) {
    Meter *meter = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int64_t start = g_get_monotonic_time();
    bool shown = false;
    for (int64_t wait_us = SILENCE_US; !g_async_queue_timeout_pop(meter->stop, wait_us); wait_us = STEP_US) {
        const char *activity = meter->progress->activity;
        if (activity)
            line_write(meter->progress, activity, g_get_monotonic_time() - start);
        shown |= activity != NULL;
    }
    if (shown)
        fputs(wipe, stderr);
    return NULL;
}

Meter *meter_start(const Progress *progress) {
    if (!progress || tcgetpgrp(STDERR_FILENO) != getpgrp() || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return NULL;
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){progress, .stop = g_async_queue_new()};
    meter->thread = g_thread_new("meter", meter_main, meter);
    return meter;
}

void meter_stop(Meter *meter) {
    g_async_queue_push(meter->stop, meter);
    g_thread_join(meter->thread);
    g_async_queue_unref(meter->stop);
    g_free(meter);
}

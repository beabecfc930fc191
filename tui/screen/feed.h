// A command that is run on the worker, once or again and again, and its last consistent result.
#pragma once

#include "screen/sample.h"
#include "screen/worker.h"

// What all feeds on one target share.
typedef struct {
    Worker *worker;
    const Request *outer;   // see ScreenOptions
    bool live;              // the target runs, so there is sense in reading again
    bool has_debugger;      // it runs, and can be paused, stepped and asked for events
    bool gone;              // it has exited
    double pause_credit_ms; // how long refreshes may stop it: it grows by 1% of the time
    int64_t credited;       // up to when
} Attachment;

typedef struct Feed Feed;
struct Feed {
    Attachment *attachment;
    void (*arrived)(Feed *feed); // after each run, which has set `sample` or `error`
    void *owner;
    int64_t interval_us; // the least time between two refreshes; 0 for none
    unsigned rest;       // a refresh is followed by this many times its processor time

    char **words;
    Sample *sample;   // NULL until a run succeeds
    Sample *previous; // the one before, unless it is a huge list
    GError *error;    // of the last run
    Job *job;
    int64_t due;
    bool rationed; // the last run's pause takes longer than the interval to earn
    bool asked;    // someone waits for the next run
    bool afresh;   // and wants nothing that an earlier command has kept
};

// Leaves one core's 10% to the view, the header and the painting together.
enum { VIEW_REST = 13, HEADER_REST = 100 };

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Replaces the command, and runs it at the next feed_tend.
void feed_ask(Feed *feed, const char *const *words);
// Replaces the command for the refreshes to come.
void feed_revise(Feed *feed, const char *const *words);
// Starts a run if one is due. Returns when the next is.
int64_t feed_tend(Feed *feed, bool may_refresh);
// Abandons the run in progress, until the next feed_tend.
void feed_suspend(Feed *feed);
// Puts off the next refresh for processor time that was spent on its result.
void feed_charge(Feed *feed, int64_t cpu_us);
void feed_clear(Feed *feed);

// When to refresh after a run that ended `now`: not before the interval, the rest, and the time that earns its pause.
int64_t feed_next_due(const Feed *feed, int64_t now, const Job *job, double pause_ms);

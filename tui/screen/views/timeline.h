// What has happened to an open object: its moves, ages, hash and locks.
#pragma once

#include "screen/paint.h"
#include "screen/sample.h"

typedef struct {
    Document *lines; // only its blocks are used; NULL before the first
} Timeline;

// Adds what differs between two samples of `inspect`; `before` may be NULL.
void timeline_add_changes(Timeline *timeline, const Sample *before, const Sample *after);
// Adds the lines of a sample of `follow` or `events`.
void timeline_add_events(Timeline *timeline, const Sample *events);
// Takes rows off the bottom of the area, sparing the `kept` rows above as far as it can.
void timeline_draw(const Timeline *timeline, Area *area, int kept);
void timeline_clear(Timeline *timeline);

// One writer for each format. Each appends to a buffer, and calls sink_drain between rows.
#pragma once

#include "render/render.h"

typedef struct {
    GString *buffer;
    FILE *file;
    int failure; // the errno of the first write that failed
} Sink;

// Writes the buffer out once it is large. False after a failure, when there is no use in going on.
bool sink_drain(Sink *sink);

void text_write(const Result *result, bool continued, Sink *sink);
void json_write(const Result *result, Sink *sink);
void json_lines_write(const Result *result, Sink *sink);
void csv_write(const Result *result, bool continued, Sink *sink);

// Results as text, JSON, JSON Lines and CSV.
#pragma once

#include "commands/document/document.h"

#include <stdio.h>

// In the order of --format's choices.
typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_JSON_LINES, FORMAT_CSV } Format;

// `continued` leaves out the column names, for a later result of a stream. False if the file cannot be written.
bool document_render(const Document *result, Format format, bool continued, FILE *file, GError **error);

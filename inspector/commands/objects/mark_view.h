// A mark word as a result shows it.
#pragma once

#include "commands/document/document.h"
#include "model/lock.h"

// Adds the fact "mark", and heading lines that draw the word and any header that it displaced.
void mark_show(Document *result, const MarkFormat *format, const Lock *lock);

// The field's bits as 0s and 1s. The caller frees it.
char *mark_field_bits(const MarkField *field);

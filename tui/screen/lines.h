// Text as the rows of a table: the blocks of a result, or plain lines.
#pragma once

#include "screen/table.h"

// Shows the blocks of a command's result, wrapped to this many columns, or with 0 each in one row.
void table_show_blocks(Table *table, Sample *sample, int width);

// Lines of plain text as rows with the one column "line", and the table that shows such rows.
Sample *sample_of_lines(char *const *lines);
void table_show_lines(Table *table, Sample *lines);

// The block that a row shows, or NULL.
const TextBlock *row_block(const Row *row);

// The whole block, indented, and coloured by its kind and its spans.
void pen_block(Pen *pen, const TextBlock *block);

// True for a span that leads to memory, an object or a method. Only these are coloured as links.
bool span_is_address(const TextSpan *span);

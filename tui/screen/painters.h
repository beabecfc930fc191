// How cells look. Each painter fits TableColumn.paint.
#pragma once

#include "screen/table.h"

// Any cell, by its kind.
void paint_cell(Pen *pen, const Spot *spot);
void paint_dim(Pen *pen, const Spot *spot);
void paint_count(Pen *pen, const Spot *spot);
void paint_bytes(Pen *pen, const Spot *spot);
void paint_bar(Pen *pen, const Spot *spot);
void paint_class(Pen *pen, const Spot *spot);
void paint_space(Pen *pen, const Spot *spot);
// A line of prose, with its addresses marked.
void paint_prose(Pen *pen, const Spot *spot);

void pen_cell(Pen *pen, Role role, Cell cell);
void pen_prose(Pen *pen, Role role, const char *text);
// The phrase for an object (see oop_append_summary), and then its preview; either may be null.
void pen_summary(Pen *pen, Cell summary, Cell preview);

// A total from a walk of the heap, and whether that walk counted garbage.
void pen_tally(Pen *pen, const Sample *walk, int64_t instances, int64_t bytes);

// The first "0x..." in the text and its length, or NULL.
const char *prose_find_address(const char *text, size_t *length);

// TableColumns, ending with a zeroed one, that suit the first rows of any result.
GArray *columns_derive(Sample *sample, size_t rows);

// The objects of some classes as a bitmap of Positions, for a table to go through.
#pragma once

#include "analysis/sql/tables.h"

// Fills the bitmap, on all processors, with the shown objects whose Klass.index is set in `wanted`, which has a bool
// for each known Klass; NULL wants all. A failure goes into database->error.
void selection_make(Database *database, const bool *wanted, Bulk *selection);

// Each puts the cursor on its first object. `node` may be NO_NODE.
void cursor_start_selection(Cursor *cursor, const Bulk *selection);
void cursor_start_node(Cursor *cursor, Node node);
// Fits TableType.next.
void cursor_next_object(Cursor *cursor);

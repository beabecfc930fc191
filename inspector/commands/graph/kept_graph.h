// What the commands on the object graph have in common. Each has `.needs = NEEDS_COPY` and `.shares_copy = true`.
#pragma once

#include "analysis/dominators/dominator_tree.h"
#include "commands/request.h"

// The graph of the call's instant, which is built once and then kept by the Inspector. Damage is stated in the result.
Graph *call_graph(Call *call, GError **error);
// The same, with its dominator tree in graph->tree.
Graph *call_graph_with_tree(Call *call, GError **error);
// Warns of references that lead to no object. call_graph_with_tree does this by itself.
void broken_references_report(Document *result, const Graph *graph);

// The node that an OBJECT argument names. Call it before call_graph, so that a typing error costs no graph. NO_NODE on
// error.
Node call_node(Call *call, const char *typed, GError **error);

// Fits Command.estimate.
void graph_estimate(Call *call, Cost *cost);

// How many rows, in the order of the command's default, will be shown; UINT64_MAX for all.
uint64_t rows_wanted(const Request *request);

// How many of `count` rows, which are in the order of the command's default, need to be made. It tells the result of
// those left out.
uint64_t rows_to_make(Call *call, uint64_t count);

// The cells of these columns.
// clang-format off
#define OBJECT_COLUMNS \
    {.key = "address"}, {.key = "summary"}, {"class", COLUMN_DATA_ONLY}, {"klass", COLUMN_DATA_ONLY}, \
    {"space", COLUMN_DATA_ONLY}
// clang-format on
enum { OBJECT_CELLS = 5 };
void object_cells_fill(Document *result, const Graph *graph, Node node, Cell cells[OBJECT_CELLS]);

// "0x7f00 (java.util.HashMap)". The caller frees it.
char *node_mention(const Graph *graph, Node node);

// The phrase that follows "is" in a message about an object that is not strongly reachable.
const char *reach_phrase(Reach reach);

Cell cell_space(const Graph *graph, Address address);

#include "analysis/sql/selection.h"

typedef struct {
    const Database *database;
    const bool *wanted;
    uint64_t *bits;
} Scan;

// Two runs may share a word of the bitmap.
static void scan_run(void *data, unsigned worker G_GNUC_UNUSED, Node first, Node end) {
    const Scan *scan = data;
    const Graph *graph = scan->database->graph;
    NodeCursor nodes = nodes_from(&graph->numbering, first);
    for (Node node = first; node < end; node++) {
        Position position = nodes_next(&nodes);
        if (scan->wanted && !scan->wanted[shape_of(graph->heap, view_bytes(&graph->heap->view, position))->index])
            continue;
        if (bit_test(scan->database->shown, position))
            __atomic_fetch_or(&scan->bits[position / 64], 1ULL << position % 64, __ATOMIC_RELAXED);
    }
}

void selection_make(Database *database, const bool *wanted, Bulk *selection) {
    const Graph *graph = database->graph;
    bulk_clear(selection);
    if (!database->error &&
        bulk_resize(selection, graph->numbering.word_count * sizeof(uint64_t), graph->heap->scratch, &database->error))
        runs_share(graph->numbering.count, graph->vm->progress, scan_run, &(Scan){database, wanted, selection->data},
                   &database->error);
}

// Moves to the first set bit at or after the position.
static void cursor_seek(Cursor *cursor, Position position) {
    uint64_t index = position / 64;
    uint64_t rest = index < cursor->end ? cursor->bits[index] & -(1ULL << position % 64) : 0;
    while (!rest && ++index < cursor->end)
        rest = cursor->bits[index];
    cursor->ended = !rest;
    if (rest) {
        cursor->at = index * 64 + __builtin_ctzll(rest);
        cursor->object = frozen_object_at(cursor->table->database->graph->heap, cursor->at);
    }
}

void cursor_start_selection(Cursor *cursor, const Bulk *selection) {
    cursor->bits = selection->data;
    cursor->end = selection->size / sizeof(uint64_t);
    cursor_seek(cursor, 0);
}

void cursor_start_node(Cursor *cursor, Node node) {
    cursor->end = 0;
    cursor->ended = node == NO_NODE;
    if (!cursor->ended) {
        cursor->object = graph_object(cursor->table->database->graph, node);
        cursor->at = cursor->object.position;
    }
}

void cursor_next_object(Cursor *cursor) {
    cursor_seek(cursor, cursor->at + 1);
}

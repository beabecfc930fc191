#include "analysis/paths/root_path.h"
#include "commands/graph/kept_graph.h"

static const Column columns[] = {
    OBJECT_COLUMNS,
    {.key = "via"},
    {.key = "strength"},
    {"reach", COLUMN_DATA_ONLY},
    {"root", COLUMN_DATA_ONLY},
    {"conservative", COLUMN_DATA_ONLY},
    {"note", COLUMN_TEXT_ONLY},
    {0},
};

static void root_row_add(Call *call, const Root *root) {
    g_autoptr(GString) via = g_string_new(NULL);
    root_append_description(call->vm, root, via);
    document_add(call->result, NO_CELL, cell_static("(root)"), NO_CELL, NO_CELL, NO_CELL,
                 cell_string(call->result, via), cell_static(root->weak ? "weak" : "strong"), NO_CELL,
                 cell_static(root_kind_names[root->kind]), cell_boolean(root->conservative));
}

static void edge_row_add(Document *result, Graph *graph, const Edge *edge, Reach reach, GString *via) {
    Cell cells[MAX_COLUMNS] = {0};
    object_cells_fill(result, graph, edge->from, cells);
    edge_append_name(graph, edge, g_string_truncate(via, 0));
    cells[OBJECT_CELLS] = cell_string(result, via);
    cells[OBJECT_CELLS + 1] = cell_static(strength_name(edge->strength));
    cells[OBJECT_CELLS + 2] = cell_static(reach_name(reach));
    if (reach != REACH_STRONG)
        cells[OBJECT_CELLS + 5] = reach == REACH_NONE
                                      ? cell_static("garbage")
                                      : cell_printf(result, "itself held by a %s reference", reach_name(reach));
    document_add_cells(result, cells, result->column_count);
}

// Adds rows for the first `shown` of the edges that count. Returns how many are left out as garbage, or -1 on error.
static int64_t edge_rows_add(Document *result, Graph *graph, const GArray *edges, bool with_garbage, uint64_t shown,
                             GError **error) {
    g_autoptr(GString) via = g_string_new(NULL);
    int64_t dropped = 0;
    ARRAY_FOREACH (const Edge, edge, edges) {
        Reach reach = graph_reach(graph, numbering_position(&graph->numbering, edge->from), error);
        if (reach == REACH_COUNT || !progress_check(graph->vm->progress, error))
            return -1;
        if (reach == REACH_NONE && !with_garbage) {
            dropped++;
        } else if (shown) {
            shown--;
            edge_row_add(result, graph, edge, reach, via);
        }
    }
    return dropped;
}

static bool refs_run(Call *call, GError **error) {
    Document *result = call->result;
    Node node = call_node(call, request_argument(call->request, 0), error);
    Graph *graph = node == NO_NODE ? NULL : call_graph(call, error);
    g_autoptr(GArray) edges = graph ? graph_referrers(graph, graph->numbering.words, &node, 1, error) : NULL;
    Reach reach = edges ? graph_reach(graph, numbering_position(&graph->numbering, node), error) : REACH_COUNT;
    if (reach == REACH_COUNT)
        return false;
    Address address = graph_address(graph, node);
    ARRAY_FOREACH (const Root, root, graph->roots)
        if (root->object == address && !root->keeper)
            root_row_add(call, root);
    size_t roots = result->row_count;
    uint64_t shown = rows_to_make(call, edges->len);
    int64_t dropped =
        edge_rows_add(result, graph, edges, reach == REACH_NONE || request_has(call->request, "garbage"), shown, error);
    if (dropped < 0)
        return false;
    size_t references = edges->len - dropped;
    result->omitted = references - (result->row_count - roots);

    broken_references_report(result, graph);

    document_fact(result, "address", cell_word(address));
    document_fact(result, "reach", cell_static(reach_name(reach)));
    document_fact(result, "garbage_referrers", cell_integer(dropped));
    document_write(result, "%zu GC root%s and %zu reference%s in the heap lead to ", roots, roots == 1 ? "" : "s",
                   references, references == 1 ? "" : "s");
    Oop object = graph_oop(graph, node);
    document_address(result, SPAN_OBJECT, object.address);
    document_total(result, " (%s).", object.klass->name);
    if (dropped)
        document_note(result, "Garbage holds %" PRId64 " more; --garbage shows them.", dropped);
    if (reach != REACH_STRONG)
        document_note(result, "It is %s.", reach_phrase(reach));
    return true;
}

const Command refs_command = {
    .name = "refs",
    .arguments = "OBJECT",
    .summary = "List the GC roots and objects that refer to an object",
    .example = "refs 4711 'Shop$Order#0'",
    .options = (const Option[]){{"garbage", OPTION_FLAG, .help = "Also referrers that are unreachable"}, {0}},
    .columns = columns,
    .terminal_rows = 30,
    .needs = NEEDS_COPY,
    .shares_copy = true,
    .run = refs_run,
    .estimate = graph_estimate,
};

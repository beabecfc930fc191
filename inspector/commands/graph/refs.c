#include "analysis/graph/route.h"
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
    result_add(call->result, NO_CELL, cell_static("(root)"), NO_CELL, NO_CELL, NO_CELL, cell_string(call->result, via),
               cell_static(root->weak ? "weak" : "strong"), NO_CELL, cell_static(root_kind_names[root->kind]),
               cell_boolean(root->conservative));
}

static void edge_row_add(Result *result, Graph *graph, const Edge *edge, GString *via) {
    Cell cells[MAX_COLUMNS] = {0};
    Reach reach = tree_reach(graph->tree, edge->from);
    object_cells_fill(result, graph, edge->from, cells);
    edge_append_name(graph, edge, g_string_truncate(via, 0));
    cells[OBJECT_CELLS] = cell_string(result, via);
    cells[OBJECT_CELLS + 1] = cell_static(strength_name(edge->strength));
    cells[OBJECT_CELLS + 2] = cell_static(reach_name(reach));
    if (reach != REACH_STRONG)
        cells[OBJECT_CELLS + 5] = reach == REACH_NONE
                                      ? cell_static("garbage")
                                      : cell_printf(result, "itself held by a %s reference", reach_name(reach));
    result_add_cells(result, cells, result->column_count);
}

// Returns how many it has left out.
static guint garbage_drop(const DominatorTree *tree, GArray *edges) {
    guint before = edges->len;
    guint kept = 0;
    for (guint i = 0; i < before; i++)
        if (tree_reach(tree, g_array_index(edges, Edge, i).from) != REACH_NONE)
            g_array_index(edges, Edge, kept++) = g_array_index(edges, Edge, i);
    g_array_set_size(edges, kept);
    return before - kept;
}

static bool refs_run(Call *call, GError **error) {
    Result *result = call->result;
    Node node = call_node(call, request_argument(call->request, 0), error);
    Graph *graph = node == NO_NODE ? NULL : call_graph_with_tree(call, error);
    g_autoptr(GArray) edges = graph ? graph_referrers(graph, node, error) : NULL;
    if (!edges)
        return false;
    Reach reach = tree_reach(graph->tree, node);
    guint dropped = reach == REACH_NONE || request_has(call->request, "garbage") ? 0 : garbage_drop(graph->tree, edges);
    Address address = graph_address(graph, node);
    for (const Root *root = (Root *)graph->roots->data; root < (Root *)graph->roots->data + graph->roots->len; root++)
        if (root->object == address && !root->keeper)
            root_row_add(call, root);
    size_t roots = result->row_count;
    uint64_t shown = edges->len;
    if (!rows_budget(call, &shown, error))
        return false;
    g_autoptr(GString) via = g_string_new(NULL);
    for (guint i = 0; i < shown && !call->vm->progress->cancelled; i++)
        edge_row_add(result, graph, &g_array_index(edges, Edge, i), via);

    g_autofree char *mention = node_mention(graph, node);
    result_fact(result, "address", cell_word(address));
    result_fact(result, "reach", cell_static(reach_name(reach)));
    result_fact(result, "garbage_referrers", cell_integer(dropped));
    result_footing(result, "%zu root%s and %u reference%s in the heap lead to %s.", roots, roots == 1 ? "" : "s",
                   edges->len, edges->len == 1 ? "" : "s", mention);
    if (dropped)
        result_footing(result, "Garbage holds %u more; --garbage shows them.", dropped);
    if (reach != REACH_STRONG)
        result_footing(result, "It is %s.", reach_phrase(reach));
    return progress_check(call->vm->progress, error);
}

const Command refs_command = {
    .name = "refs",
    .arguments = "OBJECT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "List the roots and objects that refer to an object",
    .example = "refs 4711 'Shop$Order#0'",
    .options = (const Option[]){{"garbage", OPTION_FLAG, .help = "Also referrers that are unreachable"}, {0}},
    .columns = columns,
    .terminal_rows = 30,
    .needs = NEEDS_COPY,
    .shares_copy = true,
    .run = refs_run,
    .estimate = graph_estimate,
};

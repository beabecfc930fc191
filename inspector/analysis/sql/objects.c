// The table of all objects.
#include "analysis/instances.h"
#include "analysis/sql/selection.h"

enum { ADDRESS, CLASS, KLASS, SIZE, LENGTH, SPACE, AGE, HASH, REACH, RETAINED, DOMINATOR };

// Each is made on first use.
typedef struct {
    Bulk all;
    Bulk by_class;     // the Nodes, grouped by class
    GPtrArray *groups; // their Klasses, by name
    Node *starts;      // of each group, and one more
} Lists;

static void lists_free(void *data) {
    Lists *lists = data;
    bulk_clear(&lists->all);
    bulk_clear(&lists->by_class);
    g_clear_pointer(&lists->groups, g_ptr_array_unref);
    g_free(lists->starts);
    g_free(lists);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Klass *const *)a)->name, (*(const Klass *const *)b)->name);
}

// A counting sort of the nodes by class, once.
static bool lists_group(Database *database, Lists *lists) {
    const Graph *graph = database->graph;
    if (lists->starts || database->error ||
        !bulk_resize(&lists->by_class, (size_t)graph->numbering.count * sizeof(Node), graph->heap->scratch,
                     &database->error))
        return lists->starts != NULL;
    lists->groups = g_ptr_array_new();
    for (guint i = 0; i < graph->tallies->len; i++)
        g_ptr_array_add(lists->groups, (void *)klass_by_index(graph->vm, i));
    g_ptr_array_sort(lists->groups, compare_names);
    lists->starts = g_new0(Node, graph->tallies->len + 1);
    g_autofree Node *next = g_new(Node, graph->tallies->len); // by Klass.index
    for (guint i = 0; i < graph->tallies->len; i++) {
        uint32_t index = ((const Klass *)lists->groups->pdata[i])->index;
        next[index] = lists->starts[i];
        lists->starts[i + 1] = lists->starts[i] + g_array_index(graph->tallies, Tally, index).instances;
    }
    NodeCursor nodes = nodes_from(&graph->numbering, 0);
    for (Node node = 0; node < graph->numbering.count; node++) {
        uint32_t index = shape_of(graph->heap, view_bytes(&graph->heap->view, nodes_next(&nodes)))->index;
        if (index < graph->tallies->len && next[index] < graph->numbering.count)
            ((Node *)lists->by_class.data)[next[index]++] = node;
    }
    return true;
}

static bool class_matches(const Klass *klass, const Cursor *cursor) {
    if (cursor->key == IN_ORDER)
        return true;
    return cursor->class_name ? g_str_equal(klass->name, cursor->class_name) : klass->address == cursor->klass;
}

// Goes on through the present group, and then through those of the other classes that match.
static void group_next(Cursor *cursor) {
    Database *database = cursor->table->database;
    const Lists *lists = cursor->table->data;
    for (; cursor->group < database->graph->tallies->len; cursor->group++) {
        if (cursor->member <= lists->starts[cursor->group]) {
            if (!class_matches(lists->groups->pdata[cursor->group], cursor))
                continue;
            cursor->member = lists->starts[cursor->group];
        }
        while (cursor->member < lists->starts[cursor->group + 1]) {
            Node node = ((const Node *)lists->by_class.data)[cursor->member++];
            if (node_is_shown(database, node)) {
                cursor_start_node(cursor, node);
                return;
            }
        }
    }
    cursor->ended = true;
}

static void objects_start(Cursor *cursor, int key, sqlite3_value *value) {
    Database *database = cursor->table->database;
    Lists *lists = cursor->table->data;
    cursor->key = key;
    if (key == ADDRESS) {
        cursor_start_node(cursor, node_of_value(database, value));
    } else if (key == NO_KEY) {
        if (!lists->all.size)
            selection_make(database, NULL, &lists->all);
        cursor_start_selection(cursor, &lists->all);
    } else if (lists_group(database, lists)) {
        g_free(cursor->class_name);
        cursor->class_name = key == CLASS ? g_strdup((const char *)sqlite3_value_text(value)) : NULL;
        cursor->klass = key == KLASS ? address_of_value(value) : 0;
        cursor->group = cursor->member = 0;
        group_next(cursor);
    }
}

static void objects_next(Cursor *cursor) {
    if (cursor->key != ADDRESS && cursor->key != NO_KEY)
        group_next(cursor);
    else
        cursor_next_object(cursor);
}

static void dominance_column(Database *database, Position object, int column, sqlite3_context *out) {
    Reach reach = database->error ? REACH_COUNT : graph_reach(database->graph, object, &database->error);
    if (column == REACH && reach != REACH_COUNT)
        sqlite3_result_text(out, reach_name(reach), -1, SQLITE_STATIC);
    if (column == REACH || reach != REACH_STRONG)
        return;
    DominatorTree *tree = graph_tree(database->graph, &database->error);
    if (!tree)
        return;
    Rank rank = tree_rank(tree, numbering_rank(&database->graph->numbering, object));
    const Rank *parents = column == DOMINATOR ? tree_parents(tree, &database->error) : NULL;
    if (column == RETAINED)
        sqlite3_result_int64(out, (int64_t)tree_retained(tree, rank));
    else if (parents && parents[rank] != ROOT_RANK)
        sql_address(out, graph_address(database->graph, tree->nodes[parents[rank]]));
}

static void objects_column(Cursor *cursor, int column, sqlite3_context *out) {
    Database *database = cursor->table->database;
    const Graph *graph = database->graph;
    const FrozenObject *object = &cursor->object;
    const Klass *klass = object->shape->klass;
    Address address = view_address(&graph->heap->view, object->position);
    if (column == ADDRESS || column == KLASS) {
        sql_address(out, column == ADDRESS ? address : klass->address);
    } else if (column == CLASS) {
        sqlite3_result_text(out, klass->name, -1, SQLITE_STATIC);
    } else if (column == SIZE) {
        sqlite3_result_int64(out, (int64_t)object->size);
    } else if (column == LENGTH) {
        if (klass->kind == KLASS_ARRAY)
            sqlite3_result_int64(out, header_array_length(graph->vm->dialect.header, object->bytes));
    } else if (column == SPACE) {
        const Region *region = heap_layout_find(graph->heap->layout, address);
        sql_text(out, region ? space_names[region->space] : NULL);
    } else if (column == AGE) {
        const Region *region = heap_layout_find(graph->heap->layout, address);
        int age = heap_object_age(
            graph->vm, &(HeapObject){address, load_u64(object->bytes), .region_age = region ? region_age(region) : -1});
        if (age >= 0)
            sqlite3_result_int(out, age);
    } else if (column == HASH) {
        uint32_t hash = mark_resolve(graph->vm, address, load_u64(object->bytes)).hash;
        if (hash)
            sqlite3_result_int64(out, hash);
    } else {
        dominance_column(database, object->position, column, out);
    }
}

void objects_table_register(Database *database) {
    static const TableType type = {
        {ADDRESS, KLASS, CLASS, NO_KEY}, objects_start, objects_next, objects_column, .ordered_by = CLASS};
    table_register("objects",
                   (Table){.type = &type,
                           .database = database,
                           .declaration = g_strdup(
                               "(address " SQL_ADDRESS ", class TEXT, klass " SQL_ADDRESS ", size INT, length INT, "
                               "space TEXT, age INT, hash INT, reach TEXT, retained INT, dominator " SQL_ADDRESS ")"),
                           .rows = database->graph->numbering.count,
                           .data = g_new0(Lists, 1),
                           .data_free = lists_free});
}

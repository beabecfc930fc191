// The tables of classes and of roots, which are short enough to be ordinary lists.
#include "analysis/paths/root_path.h"
#include "analysis/sql/tables.h"
#include "base/span_search.h"
#include "model/loader.h"

enum { KLASS, NAME, SUPER, LOADER, MIRROR, INSTANCES, BYTES };
enum { ROOT_ADDRESS, ROOT_KIND, ROOT_HOLDER, ROOT_STRENGTH, ROOT_CONSERVATIVE };

static void list_move(Cursor *cursor, uint64_t at, uint64_t end) {
    cursor->row_id = cursor->at = at;
    cursor->end = end;
    cursor->ended = at >= end;
}

static void list_next(Cursor *cursor) {
    list_move(cursor, cursor->at + 1, cursor->end);
}

static void classes_start(Cursor *cursor, int key G_GNUC_UNUSED, sqlite3_value *value G_GNUC_UNUSED) {
    list_move(cursor, 0, cursor->table->database->klasses->len);
}

static void classes_column(Cursor *cursor, int column, sqlite3_context *out) {
    const Database *database = cursor->table->database;
    const Klass *klass = database->klasses->pdata[cursor->at];
    if (column == NAME || column == LOADER) {
        sql_text(out, column == NAME ? klass->name : loader_name(cursor->table->data, klass->loader_data));
    } else if (column == INSTANCES || column == BYTES) {
        const GArray *tallies = database->shown.tallies;
        Tally tally = klass->index < tallies->len ? g_array_index(tallies, Tally, klass->index) : (Tally){0};
        sqlite3_result_int64(out, (int64_t)(column == INSTANCES ? tally.instances : tally.bytes));
    } else {
        sql_address(out, column == KLASS   ? klass->address
                         : column == SUPER ? klass->super
                                           : klass_mirror(database->graph->vm, klass));
    }
}

typedef struct {
    Address object;
    const Root *root;
} RootRow;

static void roots_start(Cursor *cursor, int key, sqlite3_value *value) {
    const GArray *rows = cursor->table->data;
    Address address = key == NO_KEY ? 0 : address_of_value(value);
    list_move(cursor, lower_bound(rows, 0, address), key == NO_KEY ? rows->len : lower_bound(rows, 0, address + 1));
}

static void roots_column(Cursor *cursor, int column, sqlite3_context *out) {
    const Database *database = cursor->table->database;
    const Root *root = g_array_index((GArray *)cursor->table->data, RootRow, cursor->at).root;
    if (column == ROOT_ADDRESS) {
        sql_address(out, root->object);
    } else if (column == ROOT_HOLDER) {
        root_append_holder(database->graph->vm, root, g_string_truncate(database->text, 0));
        sql_string(out, database->text);
    } else if (column == ROOT_CONSERVATIVE) {
        sqlite3_result_int(out, root->conservative);
    } else {
        sql_text(out, column == ROOT_KIND ? root_kind_names[root->kind] : root->weak ? "weak" : "strong");
    }
}

// A root with a keeper is a reference from that object, and so a row of refs.
static GArray *roots_sorted(const Graph *graph) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(RootRow));
    ARRAY_FOREACH (const Root, root, graph->roots)
        if (!root->keeper && graph_node(graph, root->object) != NO_NODE)
            g_array_append_vals(rows, &(RootRow){root->object, root}, 1);
    g_array_sort(rows, compare_leading_u64);
    return rows;
}

void list_tables_register(Database *database) {
    static const TableType classes = {
        {NO_KEY}, classes_start, list_next, classes_column, .data_free = (GDestroyNotify)loader_names_free};
    static const TableType roots = {
        {ROOT_ADDRESS, NO_KEY}, roots_start, list_next, roots_column, .data_free = (GDestroyNotify)g_array_unref};
    table_register(database, "classes", &classes,
                   "klass " SQL_ADDRESS ", name TEXT, super " SQL_ADDRESS ", loader TEXT, mirror " SQL_ADDRESS
                   ", instances INT, bytes INT",
                   database->klasses->len, loader_names_new(database->graph->vm));
    table_register(database, "roots", &roots,
                   "address " SQL_ADDRESS ", kind TEXT, holder TEXT, strength TEXT, conservative " SQL_BOOLEAN,
                   database->graph->roots->len, roots_sorted(database->graph));
}

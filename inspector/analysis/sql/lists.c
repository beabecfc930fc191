// The tables of classes and of roots, which are short enough to be ordinary lists.
#include "analysis/paths/root_path.h"
#include "analysis/sql/tables.h"
#include "model/loader.h"

enum { KLASS, NAME, SUPER, LOADER, MIRROR, INSTANCES, BYTES };
enum { ROOT_ADDRESS, ROOT_KIND, ROOT_HOLDER, ROOT_STRENGTH, ROOT_CONSERVATIVE };

static void list_next(Cursor *cursor) {
    cursor->row_id = ++cursor->at;
    cursor->ended = cursor->at >= cursor->end;
}

static void classes_start(Cursor *cursor, int key G_GNUC_UNUSED, sqlite3_value *value G_GNUC_UNUSED) {
    cursor->row_id = cursor->at = 0;
    cursor->end = cursor->table->database->klasses->len;
    cursor->ended = cursor->end == 0;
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

static const Root *root_at(const Cursor *cursor, uint64_t index) {
    return ((const GPtrArray *)cursor->table->data)->pdata[index];
}

static int compare_roots(const void *a, const void *b) {
    return compare_u64((*(const Root *const *)a)->object, (*(const Root *const *)b)->object);
}

// The first of the roots, which are by address, that refers to this address or a higher one.
static uint64_t root_search(const Cursor *cursor, Address address) {
    uint64_t low = 0;
    for (uint64_t high = ((const GPtrArray *)cursor->table->data)->len; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (root_at(cursor, middle)->object < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void roots_start(Cursor *cursor, int key, sqlite3_value *value) {
    Address address = key == NO_KEY ? 0 : address_of_value(value);
    cursor->row_id = cursor->at = root_search(cursor, address);
    cursor->end = root_search(cursor, key == NO_KEY ? UINT64_MAX : address + 1);
    cursor->ended = cursor->at >= cursor->end;
}

static void roots_column(Cursor *cursor, int column, sqlite3_context *out) {
    const Database *database = cursor->table->database;
    const Root *root = root_at(cursor, cursor->at);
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
static GPtrArray *roots_sorted(const Graph *graph) {
    GPtrArray *roots = g_ptr_array_new();
    for (guint i = 0; i < graph->roots->len; i++) {
        Root *root = &g_array_index(graph->roots, Root, i);
        if (!root->keeper && graph_node(graph, root->object) != NO_NODE)
            g_ptr_array_add(roots, root);
    }
    g_ptr_array_sort(roots, compare_roots);
    return roots;
}

void list_tables_register(Database *database) {
    static const TableType classes = {{NO_KEY}, classes_start, list_next, .column = classes_column};
    static const TableType roots = {{ROOT_ADDRESS, NO_KEY}, roots_start, list_next, .column = roots_column};
    table_register("classes",
                   (Table){.type = &classes,
                           .database = database,
                           .declaration = g_strdup("(klass " SQL_ADDRESS ", name TEXT, super " SQL_ADDRESS
                                                   ", loader TEXT, mirror " SQL_ADDRESS ", instances INT, bytes INT)"),
                           .rows = database->klasses->len,
                           .data = loader_names_new(database->graph->vm),
                           .data_free = (GDestroyNotify)loader_names_free});
    table_register("roots", (Table){.type = &roots,
                                    .database = database,
                                    .declaration = g_strdup(
                                        "(address " SQL_ADDRESS
                                        ", kind TEXT, holder TEXT, strength TEXT, conservative " SQL_BOOLEAN ")"),
                                    .rows = database->graph->roots->len,
                                    .data = roots_sorted(database->graph),
                                    .data_free = (GDestroyNotify)g_ptr_array_unref});
}

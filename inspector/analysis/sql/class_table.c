// A table for one class, with a column for each field.
#include "analysis/graph/node_sets.h"
#include "analysis/instances.h"
#include "analysis/sql/selection.h"

enum { THIS, CLASS, FIRST_FIELD, MAX_FIELDS = 1900 }; // SQLite takes 2000 columns

typedef struct {
    const Field *field; // of the first class of that name
    bool decoded;       // see sql_value
} FieldColumn;

typedef struct {
    const Klass *first;
    GArray *columns; // of FieldColumn
    // By Klass.index: whether the class belongs to the table, and the class with the table's name that it is or
    // extends.
    bool *wanted;
    const Klass **bases;
    Bulk selection;
} ClassTable;

static void class_table_free(void *data) {
    ClassTable *table = data;
    g_array_unref(table->columns);
    g_free(table->wanted);
    g_free(table->bases);
    bulk_clear(&table->selection);
    g_free(table);
}

static void class_start(Cursor *cursor, int key, sqlite3_value *value) {
    Database *database = cursor->table->database;
    ClassTable *table = cursor->table->data;
    if (key == THIS) {
        cursor_start_object(cursor, object_of_value(database, value));
        cursor->ended = cursor->ended || !table->wanted[cursor->object.shape->index];
        return;
    }
    if (!table->selection.size && !database->error)
        nodes_of_classes(database->graph, database->shown.bits, table->wanted, &table->selection, &database->error);
    cursor_start_bitmap(cursor, table->selection.data);
}

static void class_column(Cursor *cursor, int column, sqlite3_context *out) {
    Database *database = cursor->table->database;
    Vm *vm = database->graph->vm;
    const ClassTable *table = cursor->table->data;
    Address address = view_address(&database->graph->heap->view, cursor->object.position);
    if (column == THIS) {
        sql_address(out, address);
    } else if (column == CLASS) {
        sql_text(out, cursor->object.shape->klass->name);
    } else {
        const FieldColumn *source = &g_array_index(table->columns, FieldColumn, column - FIRST_FIELD);
        const Klass *base = table->bases[cursor->object.shape->index];
        // The same class of another loader may have other fields.
        const Field *field = base == table->first ? source->field : field_find(vm, base, source->field->name);
        if (field && !field_is_static(field))
            sql_value(database, out, value_read(vm, address + field->offset, field->type), source->decoded);
    }
}

static bool names_an_enum(const Database *database, const char *name) {
    for (guint i = 0; i < database->klasses->len; i++)
        if (g_str_equal(((const Klass *)database->klasses->pdata[i])->name, name))
            return klass_extends(database->graph->vm, database->klasses->pdata[i], "java.lang.Enum");
    return false;
}

// NULL for a reference that is shown as an address.
static const char *value_type_of(const Database *database, const Field *field) {
    static const char *const types[TYPE_REFERENCE] = {
        [TYPE_BOOLEAN] = SQL_BOOLEAN, [TYPE_CHAR] = "TEXT", [TYPE_FLOAT] = "REAL", [TYPE_DOUBLE] = "REAL",
        [TYPE_BYTE] = "INT",          [TYPE_SHORT] = "INT", [TYPE_INT] = "INT",    [TYPE_LONG] = SQL_LONG};
    GString *name = g_string_truncate(database->text, 0);
    descriptor_append_name(name, field->descriptor);
    BasicType type = field->type == TYPE_REFERENCE ? box_type(name->str) : field->type;
    if (type != TYPE_REFERENCE)
        return types[type];
    return g_str_equal(name->str, STRING_CLASS) || names_an_enum(database, name->str) ? "TEXT" : NULL;
}

// Java's keywords name the first two columns, so no field takes their place. SQL ignores case and has no shadowing, so
// a field whose name is taken gets a number after it; the subclass's field comes first.
static char *columns_declare(const Database *database, ClassTable *table) {
    GString *declaration = g_string_new("this " SQL_ADDRESS ", class TEXT HIDDEN");
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(taken, g_strdup("this"), GUINT_TO_POINTER(1));
    g_hash_table_insert(taken, g_strdup("class"), GUINT_TO_POINTER(1));
    const Klass *klass = table->first;
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(database->graph->vm, klass)) {
        const GArray *fields = klass_fields(database->graph->vm, klass);
        for (guint i = 0; i < fields->len && table->columns->len < MAX_FIELDS; i++) {
            const Field *field = &g_array_index(fields, Field, i);
            if (field_is_static(field) || field->injected)
                continue;
            char *folded = g_ascii_strdown(field->name, -1);
            unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, folded)) + 1;
            g_hash_table_insert(taken, folded, GUINT_TO_POINTER(number));
            const char *type = value_type_of(database, field);
            char *name = sqlite3_mprintf(number > 1 ? "\"%w.%u\"" : "\"%w\"", field->name, number);
            g_string_append_printf(declaration, ", %s %s", name, type ?: SQL_ADDRESS);
            sqlite3_free(name);
            g_array_append_vals(table->columns, &(FieldColumn){field, type != NULL}, 1);
        }
    }
    return g_string_free(declaration, FALSE);
}

void class_table_register(Database *database, const char *name, const GPtrArray *klasses) {
    static const TableType type = {
        {THIS, NO_KEY}, class_start, cursor_next_object, class_column, .data_free = class_table_free};
    const Graph *graph = database->graph;
    uint32_t limit = graph_type_limit(graph);
    ClassTable *table = g_new(ClassTable, 1);
    *table = (ClassTable){klasses->pdata[0], g_array_new(FALSE, FALSE, sizeof(FieldColumn)), g_new0(bool, limit),
                          .bases = g_new0(const Klass *, limit)};
    g_autoptr(GHashTable) named = klass_set_new(klasses);
    double rows = 0;
    for (guint i = 0; i < graph->tallies->len; i++) {
        const Klass *base = klass_by_index(graph->vm, i);
        for (int depth = 0; base && !g_hash_table_contains(named, base); depth++)
            base = depth < MAX_CLASS_DEPTH ? klass_super(graph->vm, base) : NULL;
        table->bases[i] = base;
        table->wanted[i] = base != NULL;
        rows += base ? (double)g_array_index(graph->tallies, Tally, i).instances : 0;
    }
    g_autofree char *columns = columns_declare(database, table);
    table_register(database, name, &type, columns, rows, table);
}

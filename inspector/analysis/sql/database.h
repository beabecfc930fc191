// SQL over the object graph, through SQLite's virtual tables. docs/queries.md lists the tables and functions.
#pragma once

#include "analysis/dominators/dominator_tree.h"

#include <sqlite3.h>

// Declared column types, which say how to show an integer.
#define SQL_ADDRESS "ADDRESS INT"
#define SQL_LONG "BIGINT"
#define SQL_BOOLEAN "BOOLEAN INT"

typedef struct {
    sqlite3 *sqlite;
    Graph *graph;
    bool with_garbage;
    NodeSet shown;
    GPtrArray *klasses; // every loaded Klass
    GString *text;      // scratch
    GError *error;      // why a table or a function failed
} Database;

// No query can read or write a file by name. The graph must outlive it.
Database *database_open(Graph *graph, bool with_garbage, GError **error);
void database_close(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_close)

// Prepares the first statement of `*sql` and moves that past it, making a table for each class that it names. The
// statement is NULL where there is only a comment.
bool database_prepare(Database *database, const char **sql, sqlite3_stmt **statement, GError **error);

// Sets the error for the step that has just failed, and returns false.
bool database_explain_failure(Database *database, GError **error);

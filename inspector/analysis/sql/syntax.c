#include "analysis/sql/syntax.h"

#include <sqlite3.h>

static int all_deny(void *data G_GNUC_UNUSED, int action G_GNUC_UNUSED, const char *first G_GNUC_UNUSED,
                    const char *second G_GNUC_UNUSED, const char *database G_GNUC_UNUSED,
                    const char *view G_GNUC_UNUSED) {
    return SQLITE_DENY;
}

// SQLite parses a whole statement before it looks up any name, and has one code for both kinds of error. Everything is
// denied, since a PRAGMA acts as it is prepared.
bool query_check_syntax(const char *query, GError **error) {
    sqlite3 *empty = NULL;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_open(":memory:", &empty) == SQLITE_OK && sqlite3_set_authorizer(empty, all_deny, NULL) == SQLITE_OK)
        sqlite3_prepare_v2(empty, query, -1, &statement, NULL);
    sqlite3_finalize(statement);
    const char *message = sqlite3_errmsg(empty);
    bool malformed = g_str_has_suffix(message, ": syntax error") || g_str_has_prefix(message, "unrecognized token") ||
                     g_str_equal(message, "incomplete input");
    if (malformed)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "bad SQL: %s", message);
    sqlite3_close(empty);
    return !malformed;
}

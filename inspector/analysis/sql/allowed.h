// The functions of SQLite's own that a query may call.
#pragma once

#include <stdbool.h>

// SQLite may be built with functions that load code, hand out or take raw pointers (fts3_tokenizer), or write to a log.
// So this is true only for those that are known to do nothing but compute a value.
bool sql_function_is_allowed(const char *name);

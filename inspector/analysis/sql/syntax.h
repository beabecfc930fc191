// Checks of a query that need no heap.
#pragma once

#include "base/error.h"

// Checks the grammar of its first statement.
bool query_check_syntax(const char *query, GError **error);

#include "analysis/sql/allowed.h"

#include <glib.h>
#include <string.h>

// As sqlite.org lists them. Operators such as LIKE and -> are functions too.
static const char allowed[] =
    // Scalar
    " abs changes char coalesce concat concat_ws format glob hex if ifnull iif instr last_insert_rowid length like"
    " likelihood likely lower ltrim max min nullif octet_length printf quote random randomblob replace round rtrim sign"
    " soundex sqlite_compileoption_get sqlite_compileoption_used sqlite_source_id sqlite_version substr substring"
    " total_changes trim typeof unhex unicode unistr unistr_quote unlikely upper zeroblob"
    // Aggregate
    " avg count group_concat median percentile percentile_cont percentile_disc string_agg sum total"
    // Window
    " cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number"
    // Date and time
    " current_date current_time current_timestamp date datetime julianday strftime time timediff unixepoch"
    // Mathematical
    " acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2 mod pi pow power"
    " radians sin sinh sqrt tan tanh trunc"
    // JSON
    " -> ->> json json_array json_array_length json_error_position json_extract json_group_array json_group_object"
    " json_insert json_object json_patch json_pretty json_quote json_remove json_replace json_set json_type json_valid"
    " jsonb jsonb_array jsonb_extract jsonb_group_array jsonb_group_object jsonb_insert jsonb_object jsonb_patch"
    " jsonb_remove jsonb_replace jsonb_set ";

bool sql_function_is_allowed(const char *name) {
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    return strcasestr(allowed, word) != NULL;
}

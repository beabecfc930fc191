#include "commands/watch/threshold.h"

static bool level_parse(const char *text, Threshold *threshold) {
    char *end;
    threshold->percent = g_ascii_strtod(text, &end);
    if (end > text && g_str_equal(end + strspn(end, " "), "%"))
        return threshold->percent >= 0 && threshold->percent <= 100;
    threshold->percent = -1;
    // A bare number is refused, since it could mean bytes or percent.
    return *end && number_parse(text, strlen(text), &threshold->bytes);
}

bool threshold_parse(const char *text, Threshold *threshold, GError **error) {
    size_t length = strcspn(text, " >=:");
    g_autofree char *name = g_ascii_strdown(text, (gssize)length);
    for (threshold->space = 0; threshold->space < SPACE_COUNT; threshold->space++)
        if (g_str_equal(space_names[threshold->space], name) &&
            level_parse(text + length + strspn(text + length, " >=:"), threshold))
            return true;
    g_autofree char *spaces = g_strjoinv(", ", (char **)space_names);
    return fail(error, ERROR_USAGE, "--when takes a space (%s) and a level, as in old=80%% or heap=2g, not '%s'",
                spaces, text);
}

bool threshold_is_passed(Inspector *inspector, const Threshold *threshold, bool *passed, GError **error) {
    g_autoptr(Request) request = request_parse_line("heap", error);
    g_autoptr(Document) heap = inspector_run(inspector, request, error);
    if (!heap)
        return false;
    const char *name = space_names[threshold->space];
    int64_t used = threshold->space == SPACE_HEAP ? json_integer_value(json_object_get(heap->facts, "used")) : -1;
    int64_t capacity = json_integer_value(json_object_get(heap->facts, "max"));
    for (size_t row = 0; used < 0 && row < heap->row_count; row++) {
        Cell cells[MAX_COLUMNS];
        document_row(heap, row, cells);
        if (g_str_equal(cells[document_column(heap, "space")].text, name)) {
            used = cells[document_column(heap, "used")].integer;
            capacity = cells[document_column(heap, "capacity")].integer ?: capacity;
        }
    }
    if (used < 0 && threshold->space != SPACE_HUMONGOUS) // the humongous space is listed only while it is not empty
        return fail(error, ERROR_FAILED, "the heap of %s has no %s space", inspector->target->name, name);
    *passed = threshold->percent < 0 ? used > (int64_t)threshold->bytes
                                     : 100.0 * (double)used > threshold->percent * (double)capacity;
    return true;
}

// The input is an OBJECT argument.
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static Inspector *inspector;
    inspector = inspector ?: inspector_open(base_snapshot_path(), NULL);
    g_autofree char *path = g_strndup((const char *)input, size);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *line = g_strconcat("inspect -- ", quoted, NULL);
    line_run(inspector, line);
    return 0;
}

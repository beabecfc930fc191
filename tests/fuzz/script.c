// The input is a script, which is parsed and not run, since it could write files.
#include "harness.h"
#include "script/step.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static MemoryFile file;
    if (memmem(input, size, "source", strlen("source"))) // it would read whatever file the input names
        return 0;
    memory_file_fill(&file, input, size);
    g_autoptr(GPtrArray) steps = steps_new();
    g_autoptr(GError) error = NULL;
    bool parsed = steps_parse_file(steps, file.path, (char *[]){"Shop$Order", "two words", NULL}, &error);
    g_assert_true(parsed == !error);
    return 0;
}

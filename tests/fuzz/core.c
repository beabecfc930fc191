// The input is a core or a snapshot.
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static MemoryFile file;
    memory_file_fill(&file, input, size);
    file_question(file.path, size ? input[size - 1] : 0);
    return 0;
}

// The input is a class file, which oopvm parses and verifies.
#include "classfile/verifier.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(input, size);
    g_autoptr(ClassFile) file = class_file_parse(bytes, "Input", NULL);
    for (unsigned i = 0; file && i < file->method_count; i++) {
        struct flow flow = {0};
        if (file->methods[i].code && method_verify(file, &file->methods[i], NULL, &flow, NULL))
            flow_clear(&flow);
    }
    return 0;
}

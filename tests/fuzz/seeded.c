// Stands in for libFuzzer in an ordinary build: PROGRAM SEED COUNT gives a fuzzer that many random inputs.
#include <glib.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int main(int argc, char **argv) {
    enum { LONGEST = 1024 };
    if (argc != 3)
        return 2;
    g_autoptr(GRand) random = g_rand_new_with_seed(strtoul(argv[1], NULL, 10));
    for (unsigned long left = strtoul(argv[2], NULL, 10); left > 0; left--) {
        uint8_t input[LONGEST];
        size_t size = g_rand_int_range(random, 1, 1 + (LONGEST >> g_rand_int_range(random, 0, 7)));
        for (size_t i = 0; i < size; i++)
            input[i] = g_rand_int(random);
        LLVMFuzzerTestOneInput(input, size);
    }
    return 0;
}

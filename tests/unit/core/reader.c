// The page cache, over a few pages of our own that change between two reads.
#include "target/reader.h"
#include "suite.h"

#include <string.h>

static uint8_t memory[8 * PAGE_BYTES];
static unsigned reads;

static size_t memory_read(Target *target G_GNUC_UNUSED, const Slice *slices, size_t count G_GNUC_UNUSED) {
    reads++;
    memcpy(slices->into, memory + slices->address, slices->size);
    return slices->size;
}

static const TargetOps memory_ops = {.read = memory_read};

// An object that lies across the first two pages is born after they were cached, and then a reference to it is read.
static void check_newborn(size_t reference_read_bytes) {
    enum { FIRST = PAGE_BYTES - 1, LAST = PAGE_BYTES, HOLDER = 4 * PAGE_BYTES };
    Target target = {.ops = &memory_ops, .running = true};
    g_autoptr(Reader) reader = reader_new(&target);
    ck_assert_uint_eq(read_u16(reader, FIRST), 0);
    memory[FIRST] = memory[LAST] = 1;
    g_free(read_array(reader, HOLDER, reference_read_bytes, 1));
    reader_note_reference(reader);
    reader_catch_up(reader, FIRST, 2);
    ck_assert_uint_eq(read_u16(reader, FIRST), 0x101);

    // The holder's other references are no newer than the first.
    unsigned before = reads;
    if (reference_read_bytes < PAGE_BYTES)
        read_u32(reader, HOLDER + 4);
    reader_note_reference(reader);
    reader_catch_up(reader, LAST, 1);
    ck_assert(read_u8(reader, LAST) == 1 && reads == before);
}

START_TEST(an_object_is_never_older_than_a_cached_reference_to_it) {
    check_newborn(4);
}
END_TEST

START_TEST(an_object_is_never_older_than_a_reference_from_a_long_read) {
    check_newborn(3UL * PAGE_BYTES);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("reader", (const TTest *[]){an_object_is_never_older_than_a_cached_reference_to_it,
                                                an_object_is_never_older_than_a_reference_from_a_long_read, NULL});
}

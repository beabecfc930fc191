#include "model/references.h"
#include "suite.h"

static ReferenceMap *map_new(unsigned reference_bytes, ReferenceTail tail, const ReferenceRun *runs, uint32_t count) {
    ReferenceMap *map = g_malloc0(sizeof *map + count * sizeof *runs);
    map->reference_bytes = reference_bytes;
    map->tail = tail;
    for (; map->run_count < count; map->run_count++)
        map->runs[map->run_count] = runs[map->run_count];
    return map;
}

static void store_u32(uint8_t *bytes, uint32_t value) {
    memcpy(bytes, &value, sizeof value);
}

static void offsets_expect(const ReferenceMap *map, const uint8_t *bytes, uint64_t size, const char *expected) {
    g_autoptr(GString) offsets = g_string_new(NULL);
    ReferenceCursor cursor = references_begin(map, bytes, size);
    for (uint64_t offset; (offset = references_next(&cursor));)
        g_string_append_printf(offsets, "%s%" PRIu64, offsets->len ? " " : "", offset);
    ck_assert_str_eq(offsets->str, expected);
}

START_TEST(an_instance_yields_each_run) {
    uint8_t bytes[48] = {0};
    g_autofree ReferenceMap *narrow = map_new(4, TAIL_NONE, (ReferenceRun[]){{12, 20}, {32, 36}}, 2);
    g_autofree ReferenceMap *wide = map_new(8, TAIL_NONE, (ReferenceRun[]){{16, 40}}, 1);
    g_autofree ReferenceMap *leaf = map_new(4, TAIL_NONE, NULL, 0);
    offsets_expect(narrow, bytes, sizeof bytes, "12 16 32");
    offsets_expect(wide, bytes, sizeof bytes, "16 24 32");
    offsets_expect(leaf, bytes, sizeof bytes, "");
    ck_assert(reference_map_is_leaf(leaf) && !reference_map_is_leaf(wide));
}

START_TEST(an_array_ends_at_its_length_and_not_at_its_padding) {
    uint8_t bytes[32] = {0};
    g_autofree ReferenceMap *map = map_new(4, TAIL_ELEMENTS, NULL, 0);
    map->count_offset = 12;
    map->tail_offset = 16;
    offsets_expect(map, bytes, 16, "");
    store_u32(bytes + 12, 3);
    offsets_expect(map, bytes, sizeof bytes, "16 20 24");
}

START_TEST(a_damaged_count_of_statics_stays_within_the_mirror) {
    uint8_t bytes[32] = {0};
    g_autofree ReferenceMap *map = map_new(4, TAIL_STATICS, (ReferenceRun[]){{16, 20}}, 1);
    map->count_offset = 12;
    map->tail_offset = 24;
    store_u32(bytes + 12, UINT32_MAX);
    offsets_expect(map, bytes, sizeof bytes, "24 28 16");
}

enum {
    CHUNK_FIELDS = 32,
    CHUNK_WORDS = 40,
    CHUNK_BITMAP = CHUNK_FIELDS + CHUNK_WORDS * 8,
    CHUNK_BYTES = CHUNK_BITMAP + 16
};

static ReferenceMap *chunk_map_new(void) {
    ReferenceMap *map = map_new(4, TAIL_STACK, (ReferenceRun[]){{24, 28}}, 1);
    map->count_offset = 12;
    map->tail_offset = CHUNK_FIELDS;
    map->chunk.sp = 16;
    map->chunk.flags = 20;
    map->chunk.lock_count = 21;
    return map;
}

START_TEST(a_chunk_yields_its_locks_and_the_bits_of_its_frames) {
    uint8_t bytes[CHUNK_BYTES] = {0};
    g_autofree ReferenceMap *map = chunk_map_new();
    store_u32(bytes + 12, CHUNK_WORDS);
    store_u32(bytes + 16, 10);
    bytes[21] = 2;
    // Bit 7 was a frame's that has been thawed, and bit 85 is past the stack.
    static const unsigned bits[] = {7, 16, 63, 64, 79, 85};
    for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
        bytes[CHUNK_BITMAP + bits[i] / 8] |= 1 << bits[i] % 8;
    ck_assert(references_need_frames(map, bytes));
    offsets_expect(map, bytes, sizeof bytes, "24");
    bytes[20] = CHUNK_HAS_BITMAP;
    ck_assert(!references_need_frames(map, bytes));
    offsets_expect(map, bytes, sizeof bytes, "24 40 32 96 284 288 348");
}

START_TEST(no_chunk_leads_outside_its_bytes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree ReferenceMap *map = chunk_map_new();
    g_autofree uint8_t *bytes = g_malloc(CHUNK_BYTES);
    for (int round = 0; round < 2000; round++) {
        for (size_t i = 0; i < CHUNK_BYTES; i++)
            bytes[i] = g_rand_int(random);
        store_u32(bytes + 12, g_rand_int_range(random, 0, 2 * CHUNK_WORDS));
        store_u32(bytes + 16, g_rand_int_range(random, -2, 2 * CHUNK_WORDS));
        uint64_t highest = 0;
        ReferenceCursor cursor = references_begin(map, bytes, CHUNK_BYTES);
        for (uint64_t offset; (offset = references_next(&cursor));)
            highest = MAX(highest, offset);
        ck_assert_uint_le(highest + map->reference_bytes, CHUNK_BYTES);
    }
}

Suite *suite_make(void) {
    return suite_of("references", (const TTest *const[]){an_instance_yields_each_run,
                                                         an_array_ends_at_its_length_and_not_at_its_padding,
                                                         a_damaged_count_of_statics_stays_within_the_mirror,
                                                         a_chunk_yields_its_locks_and_the_bits_of_its_frames,
                                                         no_chunk_leads_outside_its_bytes, NULL});
}

// CMS's free chunks, and its table of where blocks start.
#include "suite.h"

#include "backends/hotspot/gc/collectors.h"
#include "model/free_chunk.h"

static uint64_t chunk_bytes(bool compressed, uint64_t first, uint64_t second) {
    ObjectFormat format = {.oops.compressed = compressed};
    return free_chunk_bytes(&format, (const uint8_t *)(uint64_t[]){first, second, 0});
}

START_TEST(a_chunk_is_told_from_an_object_in_any_state) {
    ck_assert_uint_eq(chunk_bytes(true, 5 << 8 | 0x81, 0xf80001e5), 40); // whose link looks like a klass
    ck_assert_uint_eq(chunk_bytes(true, 0x7124218c01, 0xf80001e5), 0);
    ck_assert_uint_eq(chunk_bytes(true, 0x7f0000000080, 0xf80001e5), 0); // locked, with bit 7 in the lock's address
    ck_assert_uint_eq(chunk_bytes(true, 0x7f0000000082, 0xf80001e5), 0);
    ck_assert_uint_eq(chunk_bytes(false, 7, 0x7f0000001001), 56);
    ck_assert_uint_eq(chunk_bytes(false, 1, 0x7f0000001000), 0);
}

enum { START = 0x10000, CARD = 512, TABLE = 0x500, CARDS = 20 };

static uint8_t cards[CARDS];

static size_t cards_read(Target *target G_GNUC_UNUSED, const Slice *slices, size_t count G_GNUC_UNUSED) {
    if (slices->address - TABLE >= CARDS)
        return 0;
    *(uint8_t *)slices->into = cards[slices->address - TABLE];
    return 1;
}

static Address block_start(Address address) {
    static const TargetOps ops = {.read = cards_read};
    return cms_block_start(&(Target){.ops = &ops}, &(BlockTable){TABLE, START}, address);
}

START_TEST(the_table_leads_back_to_the_start_of_a_long_block) {
    cards[1] = 3;
    memset(cards + 2, 64, 15);
    memset(cards + 17, 65, CARDS - 17);
    ck_assert_uint_eq(block_start(START + 100), START);
    for (Address card = 1; card < CARDS; card++)
        ck_assert_uint_eq(block_start(START + card * CARD + 8), START + CARD - 24);
}

START_TEST(a_damaged_table_leads_nowhere) {
    memset(cards, 255, CARDS);
    ck_assert_uint_eq(block_start(START + 5 * CARD), 0);
    ck_assert_uint_eq(block_start(START + CARDS * CARD), 0);
}

Suite *suite_make(void) {
    return suite_of("free chunks", (const TTest *[]){a_chunk_is_told_from_an_object_in_any_state,
                                                     the_table_leads_back_to_the_start_of_a_long_block,
                                                     a_damaged_table_leads_nowhere, NULL});
}

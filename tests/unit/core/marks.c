#include "backends/hotspot/jdk_traits.h"
#include "suite.h"

START_TEST(known_words_decode) {
    MarkFormat jdk_17 = mark_format_of_jdk(17, false);
    Mark hashed = mark_decode(&jdk_17, 0x71248c2101);
    ck_assert(hashed.state == MARK_UNLOCKED && hashed.age == 0 && hashed.hash == 1898220577);
    Mark biased = mark_decode(&jdk_17, 0x7f1234567800 | 3 << 3 | 5);
    ck_assert(biased.state == MARK_BIASED && biased.age == 3 && biased.hash == 0 && biased.pointer == 0x7f1234567800);
    Mark thin = mark_decode(&jdk_17, 0x7f0000001230);
    ck_assert(thin.state == MARK_THIN && thin.age == -1 && thin.pointer == 0x7f0000001230);
    ck_assert_uint_eq(mark_decode(&jdk_17, 0x7f0000001232).pointer, 0x7f0000001230);

    // The same bits mean other things in JDK 25: the hash has moved, and locks leave the header in place.
    MarkFormat compact = mark_format_of_jdk(25, true);
    Mark inflated = mark_decode(&compact, 0x123ULL << 42 | 77ULL << 11 | 9 << 3 | 2);
    ck_assert(inflated.state == MARK_INFLATED && inflated.age == 9 && inflated.hash == 77 && !inflated.pointer);
    ck_assert_int_eq(mark_decode(&compact, 5).state, MARK_UNLOCKED);
}
END_TEST

START_TEST(fields_put_any_word_back_together) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        unsigned jdk = g_rand_int_range(random, OLDEST_JDK, NEWEST_JDK + 1);
        MarkFormat format = mark_format_of_jdk(jdk, jdk_trait_of(jdk, TRAIT_COMPACT_HEADERS) && g_rand_boolean(random));
        uint64_t word = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        MarkField fields[MAX_MARK_FIELDS];
        size_t count = mark_fields(&format, word, fields);
        uint64_t rebuilt = 0;
        unsigned bits = 0;
        for (size_t k = 0; k < count; k++) {
            rebuilt = rebuilt << fields[k].width | fields[k].value;
            bits += fields[k].width;
        }
        ck_assert(rebuilt == word && bits == 64);
    }
}
END_TEST

START_TEST(words_parse_as_people_paste_them) {
    const char *two_lines = "01 21 8c 24 (00000001 00100001 10001100 00100100) (613163265)\n"
                            "71 00 00 00 (01110001 00000000 00000000 00000000) (113)";
    const char *const good[] = {"0x71248c2101",
                                " 00000071248C2101\r\n",
                                "01 21 8c 24 71 00 00 00",
                                "0x01, 0x21, 0x8c, 0x24, 0x71, 0, 0, 0",
                                "0x00000071248c2101 (hash: 0x71248c21; age: 0)",
                                two_lines};
    const char *const bad[] = {"", "0x", "xyz", "1 2 3", "100 0 0 0 0 0 0 0", "0x10000000000000000", "-1"};
    uint64_t word;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        ck_assert_msg(mark_parse(good[i], &word) && word == 0x71248c2101, "%s", good[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!mark_parse(bad[i], &word), "%s", bad[i]);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("marks", (const TTest *[]){known_words_decode, fields_put_any_word_back_together,
                                               words_parse_as_people_paste_them, NULL});
}
